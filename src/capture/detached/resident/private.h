/* What each process has a copy of, and what outlives a tracer that is killed. */
#pragma once

#include "capture/detached/resident/layout.h"
#include "capture/recorder/sites.h"

enum { JOURNAL_ARENAS = 64, JOURNAL_SITES = 4096 };

struct journal_site {
	struct patch_site patch;
	/* Where a thread goes to make the call again, so that it passes through the stub. */
	uint64_t restart;
	uint32_t code_hash; /* of the segment that it was planned for */
	bool sets_actions;  /* it is rt_sigaction's */
};

/* Each change to the process is entered here before it is made. */
struct journal {
	int64_t tracer; /* its process id */
	uint64_t arena_count, site_count;
	uint64_t arenas[JOURNAL_ARENAS];
	struct journal_site sites[JOURNAL_SITES];
};

/* As the system call has it. */
struct kernel_action {
	uint64_t handler, flags, restorer, mask;
};

#define ACTION_HAS_SIGINFO UINT64_C(4)
#define ACTION_HAS_RESTORER UINT64_C(0x4000000)
#define ACTION_RUNS_ONCE UINT64_C(0x80000000)

/* An entry is a handler's address, with these above it. */
#define ENTRY_IN_USE (UINT64_C(1) << 63)
#define ENTRY_ADDED_SIGINFO (UINT64_C(1) << 62)
#define ENTRY_ADDED_RESTORER (UINT64_C(1) << 61)
#define ENTRY_HANDLER (ENTRY_ADDED_RESTORER - 1)

/*
 * The kernel is given a thunk in place of each handler. A thunk's entry never changes, so
 * the kernel's table remains the only state, whatever threads and children do to it.
 */
struct handlers {
	uint64_t entries[THUNK_COUNT];
	uint64_t busy;	    /* threads in rt_sigaction, which a handler may have interrupted */
	uint64_t is_pinned; /* a signal frame may lead back into a stub or the image */
	/*
	 * Only some handlers may have thunks. One without may interrupt a thunk or a stub, and
	 * nothing notes that frame. A tracer that finds this set has to take the code as pinned.
	 */
	uint64_t is_changing;
	/*
	 * A bit for each signal whose handler runs once and has had SA_SIGINFO added. The kernel
	 * then puts the default in the thunk's place, and keeps the flags.
	 */
	uint64_t one_shots;
	/*
	 * Signals that are ignored and have had no handler. Our code leaves them unblocked: the
	 * kernel would else keep one instead of dropping it, and wake another thread from its call
	 * for it.
	 */
	uint64_t ignored;
	struct kernel_action scratch; /* for the tracer's calls */
};

_Static_assert(sizeof(struct journal) <= RECORDER_BASE - JOURNAL_BASE &&
		       sizeof(struct handlers) <= GATE_BASE - HANDLERS_BASE &&
		       offsetof(struct handlers, busy) == (size_t)HANDLERS_BUSY,
	       "layout.h must match these");

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The default action of a fault is wrapped too, since the fault may be the recorder's. */
ALWAYS_INLINE bool action_needs_thunk(const struct kernel_action *action, bool is_fault)
{
	return action->handler ? action->handler > 1 && action->handler <= ENTRY_HANDLER &&
					 action->handler - RECORDER_BASE >= IMAGE_SIZE
			       : is_fault;
}

/* False if no thunk is left. */
ALWAYS_INLINE bool action_wrap(struct handlers *handlers, struct kernel_action *action)
{
	bool adds_restorer =
		NEEDS_RESTORER && !action->handler && !(action->flags & ACTION_HAS_RESTORER);
	uint64_t entry = ENTRY_IN_USE | action->handler |
			 (action->flags & ACTION_HAS_SIGINFO ? 0 : ENTRY_ADDED_SIGINFO) |
			 (adds_restorer ? ENTRY_ADDED_RESTORER : 0);

	for (uint64_t i = 0; i < THUNK_COUNT; i++) {
		uint64_t found = 0;

		if (!__atomic_compare_exchange_n(&handlers->entries[i], &found, entry, false,
						 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
		    found != entry)
			continue;
		action->handler = RECORDER_BASE + IMAGE_THUNKS + i * THUNK_SIZE;
		action->flags |= ACTION_HAS_SIGINFO | (adds_restorer ? ACTION_HAS_RESTORER : 0);
		if (adds_restorer)
			action->restorer = RECORDER_BASE + IMAGE_RESTORER;
		return true;
	}
	return false;
}

/* The program has set an action with these flags. */
ALWAYS_INLINE void action_note(struct handlers *handlers, int signal, uint64_t flags)
{
	uint64_t bit = UINT64_C(1) << (signal - 1);

	if (flags & ACTION_RUNS_ONCE && flags & ACTION_HAS_SIGINFO)
		__atomic_fetch_and(&handlers->one_shots, ~bit, __ATOMIC_RELAXED);
	else if (flags & ACTION_RUNS_ONCE)
		__atomic_fetch_or(&handlers->one_shots, bit, __ATOMIC_RELAXED);
}

/* Gives back what the program had asked for. False if that was not wrapped. */
ALWAYS_INLINE bool action_unwrap(const struct handlers *handlers, int signal,
				 struct kernel_action *action)
{
	uint64_t index = (action->handler - RECORDER_BASE - IMAGE_THUNKS) / THUNK_SIZE;

	if (!action->handler && action->flags & ACTION_RUNS_ONCE &&
	    handlers->one_shots >> (signal - 1) & 1) {
		action->flags &= ~ACTION_HAS_SIGINFO;
		return true;
	}
	if (index >= THUNK_COUNT)
		return false;

	uint64_t entry = handlers->entries[index];

	action->handler = entry & ENTRY_HANDLER;
	if (entry & ENTRY_ADDED_SIGINFO)
		action->flags &= ~ACTION_HAS_SIGINFO;
	if (entry & ENTRY_ADDED_RESTORER) {
		action->flags &= ~ACTION_HAS_RESTORER;
		action->restorer = 0;
	}
	return true;
}
