/* What a detached process shares with the tracer, beside the recorder's lanes and tables. */
#pragma once

#include <signal.h>

#include "capture/detached/resident/layout.h"
#include "capture/recorder/resident/shared.h"

enum request_kind {
	REQUEST_ENTRY,
	REQUEST_STOP, /* the same, for a call that the recorder cannot make */
	REQUEST_EXIT,
	REQUEST_SIGNAL,
};

/* A futex. Whichever side first changes MAILBOX_ASKED decides whether the answer came in time. */
enum mailbox_state {
	MAILBOX_IDLE,
	MAILBOX_ASKED,
	MAILBOX_FOLLOW, /* make the call in the recorder, and ask again when it returns */
	MAILBOX_PASS,	/* make it in the stub; also the answer to the other kinds */
};

/* A handler is about to run. The registers are those that it will find in its frame. */
struct signal_request {
	siginfo_t info;
	uint64_t ip, sp;
	int64_t result;
	uint8_t will_restart; /* the thread was blocked in the recorder's call */
	uint8_t is_news;      /* neither ptrace has shown it, nor is it the recorder's own fault */
};

/* One thread's means to ask the tracer, and the stack that it records on. */
struct mailbox {
	uint64_t is_detached; /* otherwise ptrace sees its calls, and it makes them in the stubs */
	uint64_t knows_alternate;
	stack_t alternate; /* its signal stack */
	uint64_t stack;	   /* of the present call */
	uint64_t flags;	   /* the program's, as lahf and seto leave them in %ax */

	uint32_t state; /* enum mailbox_state */
	uint32_t kind;	/* enum request_kind */
	uint8_t has_entry_record;
	struct signal_request signal;
};

enum { WANTED_NUMBERS = 512, WANTED_CONDITIONS = 8 };

/* As struct trap. */
struct wanted_call {
	uint32_t condition_count; /* 0 for always */
	struct {
		uint32_t arg, mask, value;
	} conditions[WANTED_CONDITIONS];
};

/* A thread waits in slices, so that it soon notices when another has closed the gate. */
enum { SLICE_MILLISECONDS = 10 };

enum pause_reason { PAUSE_NONE, PAUSE_NO_ANSWER, PAUSE_UNUSUAL_STATE, PAUSE_NOT_SEIZED };

struct control_block {
	uint8_t is_wanted[1 << 16]; /* by the low bits of a call's number */
	struct wanted_call wanted[WANTED_NUMBERS];
	uint32_t patience; /* how many slices a thread waits for an answer */
	uint32_t tracer;   /* a robust futex, which the kernel marks when the tracer dies */
	/* While only one thread has ever had a lane: where the tables that it can unmap start. */
	uint64_t lone_threads_tables;
	_Alignas(64) uint32_t doorbell; /* a futex, which counts the requests */
	uint32_t pause_reason;
	struct timespec paused_at;
};

/* The last 64 KiB below the control block stay empty: threads without a lane look there. */
enum {
	DETACHED_LANES = (MAILBOX_DISTANCE - (REGION_BASE - RECORDER_BASE) -
			  offsetof(struct shared_memory, lanes)) /
			 sizeof(struct lane),
	DETACHED_REGION_SIZE = 2 * MAILBOX_DISTANCE,
};

static inline struct mailbox *mailbox_of(const struct lane *lane)
{
	return (struct mailbox *)((uintptr_t)lane + MAILBOX_DISTANCE);
}

_Static_assert(offsetof(struct mailbox, knows_alternate) ==
			       MAILBOX_KNOWS_ALTERNATE - MAILBOX_DISTANCE &&
		       offsetof(struct mailbox, alternate) ==
			       MAILBOX_ALTERNATE - MAILBOX_DISTANCE &&
		       offsetof(struct mailbox, stack) == MAILBOX_STACK - MAILBOX_DISTANCE &&
		       offsetof(struct mailbox, flags) == MAILBOX_FLAGS - MAILBOX_DISTANCE,
	       "layout.h must match struct mailbox");
_Static_assert(MAILBOX_END - MAILBOX_DISTANCE <= sizeof(struct lane) &&
		       sizeof(struct control_block) <= offsetof(struct shared_memory, lanes) &&
		       DETACHED_REGION_SIZE <= sizeof(struct shared_memory),
	       "the mailboxes and the control block must fit into the shape of a region");
