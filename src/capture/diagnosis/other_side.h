/* What a blocked call waits for, and which processes could end the wait. */
#pragma once

#include "capture/core/tracer.h"
#include "event/hang_facts.h"
#include "tracee/family.h"
#include "tracee/fd_index.h"

/* What the looks at all threads of one moment share. Set `tracer`, and zero the rest. */
struct machine_survey {
	struct tracer *tracer;
	struct family family;
	struct fd_index fds;
};

void machine_survey_deinit(struct machine_survey *survey);

/* Set the first four members, and zero the rest. */
struct sleeping_call {
	pid_t pid, tid;
	struct raw_call raw;
	const char *name;

	enum awaited awaits;
	struct file *file;	 /* or NULL */
	struct pid_list holders; /* processes */
	pid_t holder_thread;	 /* of a mutex, or the one to be joined; else 0 */
	size_t polled;		 /* fds */
	bool timed;
};

void other_side_find(struct machine_survey *survey, struct sleeping_call *call);
void sleeping_call_deinit(struct sleeping_call *call);

/* The file behind an fd, with a socket's endpoint; or NULL. */
struct file *file_behind(struct tracer *tracer, pid_t pid, pid_t tid, int fd);
