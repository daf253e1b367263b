/* Who is whose child, among all the processes that /proc shows at one moment. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* Process ids, each once. Zero-initialise. */
struct pid_list {
	pid_t *items;
	size_t count, capacity;
};

bool pid_list_has(const struct pid_list *list, pid_t pid);
/* Does nothing if it is there. */
void pid_list_add(struct pid_list *list, pid_t pid);
void pid_list_deinit(struct pid_list *list);

/* Zero-initialise. /proc is read at the first question. */
struct family {
	struct family_member *members;
	size_t count;
};

/* Adds the children of `parent` that have not exited. */
void family_add_children(struct family *family, pid_t parent, struct pid_list *children);
/* Adds the descendants of all in `tree`, parents first, but for this process and its own. */
void family_add_descendants(struct family *family, struct pid_list *tree);
void family_deinit(struct family *family);

/* A process's threads. The caller frees them. */
size_t family_threads(pid_t pid, int **tids);
size_t family_thread_count(pid_t pid);

/* Whether two processes have the same resource of that kind, such as KCMP_VM. */
bool family_shares(pid_t one, pid_t other, int kind);
