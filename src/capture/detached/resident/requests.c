/* Each wanted call is recorded, or else takes a request before it and one after it. */
#include "capture/detached/resident/requests.h"

#include <asm/errno.h>

#include "capture/recorder/resident/writer.h"

#define NANOSECONDS_A_MILLISECOND 1000000L

bool record_entry(struct lane *lane);
bool record_exit(struct lane *lane);
bool before_call(struct lane *lane, bool has_odd_flags);
void after_call(struct lane *lane);

static bool tracer_may_answer(void)
{
	return gate_is_open() &&
	       !(__atomic_load_n(&CONTROL->tracer, __ATOMIC_RELAXED) & FUTEX_OWNER_DIED);
}

/*
 * The tracer may never come back, and a small program has little room under a later limit on its
 * address space or its locked memory. With the gate closed, only a thread that is still in its
 * lane could need the tables.
 */
static void unmap_tables(void)
{
	const uint64_t end = REGION_BASE + offsetof(struct shared_memory, fds[FD_STATES]);
	uint64_t start = __atomic_exchange_n(&CONTROL->lone_threads_tables, 0, __ATOMIC_SEQ_CST);

	if (start >= REGION_BASE && start < end)
		system_call(SYS_munmap, (long)start, (long)(end / PAGE_BYTES * PAGE_BYTES - start),
			    0, 0);
}

static bool is_unanswered(const struct mailbox *mailbox)
{
	return __atomic_load_n(&mailbox->state, __ATOMIC_ACQUIRE) == MAILBOX_ASKED;
}

/*
 * The kernel keeps the state of one call for restart_syscall. A timed futex wait that is stopped
 * would replace it by its own, and ppoll does not. False if the slice was cut short.
 */
static bool wait_a_slice(struct mailbox *mailbox)
{
	const struct lane *lane = (const struct lane *)((uintptr_t)mailbox - MAILBOX_DISTANCE);
	const struct timespec slice = {0, SLICE_MILLISECONDS * NANOSECONDS_A_MILLISECOND};

	if (lane->number == SYS_restart_syscall) {
		for (int i = 0; i < SLICE_MILLISECONDS && is_unanswered(mailbox); i++)
			system_call(SYS_ppoll, 0, 0,
				    (long)&(struct timespec){0, NANOSECONDS_A_MILLISECOND}, 0);
		return true;
	}

	long result = system_call(SYS_futex, (long)&mailbox->state, FUTEX_WAIT, MAILBOX_ASKED,
				  (long)&slice);

	return result && result != -EAGAIN;
}

enum mailbox_state ask_tracer(struct mailbox *mailbox, enum request_kind kind)
{
	uint32_t state = MAILBOX_ASKED;

	if (!gate_is_open())
		return MAILBOX_PASS;
	mailbox->kind = kind;
	__atomic_store_n(&mailbox->state, MAILBOX_ASKED, __ATOMIC_SEQ_CST);
	ring_doorbell();
	for (uint32_t slices = 0;
	     slices < CONTROL->patience && tracer_may_answer() && is_unanswered(mailbox);)
		slices += wait_a_slice(mailbox);
	if (!__atomic_compare_exchange_n(&mailbox->state, &state, MAILBOX_IDLE, false,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return state;
	close_gate(PAUSE_NO_ANSWER);
	unmap_tables();
	return MAILBOX_PASS;
}

static enum mailbox_state ask_undisturbed(struct mailbox *mailbox, enum request_kind kind)
{
	uint64_t mask = 0;

	block_signals(&mask);

	enum mailbox_state answer = ask_tracer(mailbox, kind);

	system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask));
	return answer;
}

static bool is_wanted(const struct lane *lane)
{
	if (lane->number >= WANTED_NUMBERS ||
	    (lane->number == SYS_madvise && !meets_patch(REGION, lane)))
		return false;

	const struct wanted_call *call = &CONTROL->wanted[lane->number];

	for (size_t i = 0; i < call->condition_count && i < WANTED_CONDITIONS; i++)
		if ((lane->args[call->conditions[i].arg % 6] & call->conditions[i].mask) ==
		    call->conditions[i].value)
			return true;
	return !call->condition_count;
}

/* False if the call is to be made in its stub. */
bool before_call(struct lane *lane, bool has_odd_flags)
{
	struct mailbox *mailbox = mailbox_of(lane);

	if (!is_wanted(lane))
		return false;
	if (has_odd_flags) {
		ask_undisturbed(mailbox, REQUEST_STOP);
		return false;
	}
	mailbox->has_entry_record = record_entry(lane);
	return mailbox->has_entry_record ||
	       ask_undisturbed(mailbox, REQUEST_ENTRY) == MAILBOX_FOLLOW;
}

void after_call(struct lane *lane)
{
	struct mailbox *mailbox = mailbox_of(lane);

	/* The program may since have installed a filter that forbids our calls. */
	if (gate_is_open() && (!mailbox->has_entry_record || !record_exit(lane)))
		ask_undisturbed(mailbox, REQUEST_EXIT);
}
