/* The threads that are blocked at the end, and what -p found open. */
#pragma once

#include "analyze/blocked.h"
#include "analyze/result.h"

struct found_process {
	pid_t pid;
	struct text *comm;
	int64_t threads, fds;
	int64_t fd_limit; /* or NONE */
};

struct found_fd {
	pid_t pid;
	int fd;
	struct text *path, *endpoint; /* either may be NULL */
	enum file_kind kind;
	int64_t size, device, inode;
	bool deleted;
};

struct hangs {
	/* Deadlocked ones first, then those with another side; equal stacks lie together. */
	const struct stuck_thread **blocked;
	size_t blocked_count;
	struct found_process *processes;
	size_t process_count;
	struct found_fd *fds;
	size_t fd_count;
	int64_t children_left_out; /* those that were there before -p */
	const struct late_names *names;

	/* The rest is for hangs.c. */
	struct blocked_survey *surveys; /* the latest of each run */
	size_t survey_capacity, process_capacity, fd_capacity;
};

struct hangs *hangs_new(void) NEVER_NULL;
/* Takes every event. */
void hangs_add(struct hangs *hangs, const struct event *event);
/* Comes after the rest of `result` is worked out, also for a snapshot. Sets its `hangs`. */
void hangs_conclude(struct hangs *hangs, const struct late_names *names,
		    struct analysis_result *result);
void hangs_free(struct hangs *hangs);
