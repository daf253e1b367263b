/*
 * Borrows a stopped thread, to make calls in its process. The loop sees none of the stops
 * that this takes, and no other thread is disturbed. All of it is safe on a dying thread.
 */
#pragma once

#include "tracee/registers.h"

/*
 * Code in the tracee that makes calls cheaper. From `start` it moves the result of a
 * call into the second argument, and makes a call that the filter traps, just before `end`.
 */
struct return_path {
	uint64_t start, end;
};

struct remote {
	pid_t pid, tid;
	struct registers own; /* it gets these back */
	uint64_t mask;	      /* of signals: all are blocked meanwhile */
	bool at_entry;	      /* of a call, which can be turned into another */
	bool passed_stop;     /* a stop came between, which the loop has yet to hear of */
	bool owes_sigstop;
	bool gone;
	bool is_alone; /* for the caller to set: no other thread can run in its memory */

	/* The caller sets one of these after remote_begin(), unless one call at an entry will do.
	 */
	uint64_t after_instruction; /* the end of any system call instruction */
	struct return_path return_path;
};

/* At a call's entry, or else at a signal or interrupt stop, whose signal is dropped. */
void remote_begin(struct remote *remote, pid_t pid, pid_t tid, enum arch arch, bool at_entry);
/* The call that the thread was entering starts over when it is resumed. */
void remote_end_at_call(struct remote *remote, const struct raw_call *call);
/* Leaves it at an interrupt stop, the only one from which the kernel still restarts a call. */
void remote_end_interrupted(struct remote *remote);

/* These return the kernel's result, or -ESRCH. */
#define REMOTE_CALL(remote, number, ...)                                                           \
	remote_call(remote, number, (const uint64_t[6]){__VA_ARGS__})
int64_t remote_call(struct remote *remote, long number, const uint64_t args[6]);
/* The same without the way back through the return path, which the call may map or unmap. */
int64_t remote_bare_call(struct remote *remote, long number, const uint64_t args[6]);

/* Runs the code at `ip`, which must lead into the return path, with two arguments. */
bool remote_run(struct remote *remote, uint64_t ip, uint64_t first, uint64_t second);

/* Brings a thread with this signal pending to the stop for it. */
bool remote_await_signal(pid_t pid, pid_t tid, int signal);
