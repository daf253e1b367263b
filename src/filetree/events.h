/* Takes a run's events, and tells what it did to each path. */
#pragma once

#include "event/event.h"
#include "filetree/net_effect.h"

struct path_history {
	/*
	 * Absolute, with every known symbolic link resolved, and below the latest name of each
	 * directory. NULL if it lies behind a link whose target the trace does not reveal.
	 */
	const char *path;
	unsigned uses; /* enum path_use; never 0 */
	bool exists;   /* after the latest event, as far as the trace shows */
};

struct filetree;

struct filetree *filetree_new(void) NEVER_NULL;
void filetree_free(struct filetree *files);

/* Takes every type of event, in the trace's order. Only calls that returned count. */
void filetree_add(struct filetree *files, const struct event *event);

/* Fills a blank `effect`. More events may be added afterwards. */
void filetree_net_effect(struct filetree *files, struct net_effect *effect);

/* Visits the paths in no particular order. More events may be added afterwards. */
void filetree_visit(struct filetree *files,
		    void (*visit)(void *context, const struct path_history *history),
		    void *context);
