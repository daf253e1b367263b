/* Borrows a stopped thread, to make calls and stores in its process. No other thread is disturbed.
 */
#pragma once

#include "capture/core/task.h"

struct remote {
	struct task *task;
	struct registers own;
	uint64_t mask;	  /* of signals: all are blocked meanwhile */
	bool at_entry;	  /* of a call, which can be turned into another */
	bool passed_stop; /* a stop came between, which the loop has yet to hear of */
	bool owes_sigstop;
	bool gone;
};

/* At the entry of a call, which starts over after remote_end(). Both are safe on a dying task. */
void remote_begin(struct remote *remote, struct task *task);
void remote_end(struct remote *remote);

/* These return the kernel's result, or -ESRCH. */
#define REMOTE_CALL(remote, number, ...)                                                           \
	remote_call(remote, number, (const uint64_t[6]){__VA_ARGS__})
int64_t remote_call(struct remote *remote, long number, const uint64_t args[6]);
/* For mapping and unmapping the recorder, whose code all other calls return through. */
int64_t remote_bare_call(struct remote *remote, long number, const uint64_t args[6]);

/* Writes eight bytes with one instruction. The memory must be writable. */
bool remote_store(struct remote *remote, uint64_t address, uint64_t value);
