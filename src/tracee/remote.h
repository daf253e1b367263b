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
	/*
	 * Optional: code that makes a list of calls on the way to `start`, and room for such a
	 * list. The code takes the list and its length, and leaves in the third argument how
	 * many steps did not end as expected. It needs %gs to point at `zeros`.
	 */
	uint64_t list_runner, list, zeros;
};

enum { MAX_REMOTE_STEPS = 8 };

/* A call in a list. */
struct remote_step {
	int64_t number;
	uint64_t args[6];
	int64_t expected; /* any other result ends the list */
};

struct remote {
	pid_t pid, tid;
	struct registers own; /* it gets these back */
	uint64_t mask;	      /* of signals: all are blocked meanwhile */
	bool at_entry;	      /* of a call, which can be turned into another */
	bool passed_stop;     /* a stop came between, which the loop has yet to hear of */
	bool owes_sigstop;
	bool gone;
	bool has_memory; /* `memory` is its open /proc/TID/mem */
	int memory;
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

/*
 * Makes the calls in order, at the cost of one if the return path allows. Returns how many
 * ended as expected. `result` gets that of the last one that was made, or -ESRCH.
 */
size_t remote_calls(struct remote *remote, const struct remote_step *steps, size_t count,
		    int64_t *result);

/* Makes remote_write() cheaper, until the thread is given back. */
void remote_expect_writes(struct remote *remote);
/* As memory_write(), but not in whole words: no other thread may be using these bytes. */
bool remote_write(struct remote *remote, uint64_t address, const void *data, size_t size);

/* Runs the code at `ip`, which must lead into the return path, with two arguments. */
bool remote_run(struct remote *remote, uint64_t ip, uint64_t first, uint64_t second);

/* Brings a thread with this signal pending to the stop for it. */
bool remote_await_signal(pid_t pid, pid_t tid, int signal);
