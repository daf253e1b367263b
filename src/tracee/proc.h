/* What /proc says about a task. Any of it can fail: the task may be gone, or not dumpable. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/text.h"

/* Replaces `contents` by the whole of /proc/TID/NAME, and returns it as a string or NULL. */
const char *proc_read(struct buffer *contents, pid_t tid, const char *name);

/* What follows "KEY:" at the start of a line, past the blanks; or NULL. */
const char *proc_field(const char *contents, const char *key);

/* The target of the link /proc/TID/NAME, or NULL. */
struct text *proc_link(pid_t tid, const char *name);
/* Whether an absolute path means the same to it as to us. */
bool proc_shares_our_root(pid_t tid);
struct text *proc_comm(pid_t tid);

struct proc_status {
	char state;
	pid_t pid;
	pid_t own_pid, own_tid; /* in its innermost pid namespace */
	pid_t parent;
	pid_t tracer;
	uid_t uid;
	int seccomp_mode;
	uint64_t pending, ignored, caught; /* bit N-1 stands for signal N */
};

bool proc_status(pid_t tid, struct proc_status *status);
/* Those that have no effect on it, by its choice or by default. */
uint64_t proc_ignored_signals(const struct proc_status *status);
/* Whether its default action is to stop the process. */
bool is_stop_signal(int signal);

/* The numbers in a directory such as "/proc" or "/proc/7/task". The caller frees them. */
size_t proc_list(const char *directory, int **numbers);

/* The offset and the O_* flags of an fd. */
bool proc_fd_info(pid_t tid, int fd, int64_t *position, uint32_t *flags);

/* A copy of another process's fd, or -1. */
int proc_borrow_fd(pid_t pid, int fd);
