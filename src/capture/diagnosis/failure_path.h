/* Looks at the file system, to find what made a call on a path fail. */
#pragma once

#include <limits.h>

#include "capture/core/task.h"
#include "event/failure_facts.h"

/* What a failed call wanted. */
struct attempt {
	struct text *path; /* absolute */
	int error;
	int access;	   /* to the file: R_OK, W_OK and X_OK */
	bool changes_name; /* it makes or removes the name, for which the directory must be writable
			    */
	bool may_create;   /* ... but only if the name does not exist */
	bool executes;
};

struct explanation {
	struct fact fact;
	char culprit[PATH_MAX]; /* holds the fact's `other_path` */
};

/* Whether the task's paths mean the same to the tracer, and no tracee may have to serve them. */
bool shares_our_files(const struct task *task);

struct attempt attempt_of(const struct call_event *call, const struct file *file);
/* False if there is nothing to add to the error. Only for a task that shares our files. */
bool explain_attempt(pid_t tid, const struct attempt *attempt, struct explanation *found);
