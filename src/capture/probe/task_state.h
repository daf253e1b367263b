/* What --usdt and --span keep for each task. sigtrap.h explains the state of SIGTRAP. */
#pragma once

#include "capture/probe/borrow.h"
#include "capture/probe/spans.h"

enum disposition { DISPOSITION_DEFAULT, DISPOSITION_IGNORED, DISPOSITION_CAUGHT };

/* Each thread has a copy of its process's. */
struct trap_action {
	enum disposition disposition;
	bool known; /* `raw` has been read from the task */
	bool owed;  /* the kernel has reset it, and we ignore the signal in its place */
	struct raw_action raw;
};

struct sigtrap {
	bool blocked;
	bool mask_is_fresh;
	struct trap_action action;
};

struct probe_task {
	struct sigtrap sigtrap;
	struct span_thread spans;
	int status; /* of its latest stop */
};

/* These make the state on first use. */
struct probe_task *probe_task_of(struct task *task);
struct sigtrap *sigtrap_of(struct task *task);
