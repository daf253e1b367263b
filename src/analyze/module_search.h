/*
 * Python finds modules in listings of directories that it has read before, so a missing one makes
 * no call fail. All that shows is a stat of each directory in turn, to see if its listing still
 * holds. The name comes from the process's last words.
 */
#pragma once

#include "base/buffer.h"
#include "event/event.h"

enum { SEARCH_DIRECTORIES = 64 };

struct sweep {
	struct text *directories[SEARCH_DIRECTORIES];
	size_t count;
	struct stack *stack; /* of the first stat */
};

/* Of one process. Zero-initialise it. */
struct module_search {
	struct sweep current;
	struct sweep fruitless; /* the latest that did not go on to a file in its last directory */
};

/* Takes the calls that have succeeded on a name. `path` is that name's, or NULL if unknown. */
void module_search_add(struct module_search *search, const struct event *event, struct text *path);
/* The process has turned to something else. */
void module_search_end(struct module_search *search);
void module_search_deinit(struct module_search *search);

/* The module, such as "a.b", that the last line of `words` calls missing; or NULL. Free it. */
char *missing_module(const struct buffer *words);
/* Whether the sweep can have been for that module: a package's own directory comes last. */
bool sweep_fits(const struct sweep *sweep, const char *module);
