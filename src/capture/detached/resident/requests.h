/* How a thread asks the tracer, and goes on without it. This runs inside the tracee. */
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>

#include "capture/detached/resident/mailbox.h"
#include "capture/detached/resident/private.h"
#ifdef __x86_64__
#include "capture/detached/resident/x86_64/kernel.h"
#else
#include "capture/detached/resident/aarch64/kernel.h"
#endif

#define CONTROL ((struct control_block *)CONTROL_BASE)
#define HANDLERS ((struct handlers *)HANDLERS_BASE)
/* While this word is 0, every call is made in its stub, and nothing touches the region or %gs. */
#define GATE ((uint64_t *)GATE_BASE)

ALWAYS_INLINE bool gate_is_open(void)
{
	return __atomic_load_n(GATE, __ATOMIC_RELAXED);
}

ALWAYS_INLINE void block_signals(uint64_t *mask)
{
	const uint64_t all = ~__atomic_load_n(&HANDLERS->ignored, __ATOMIC_RELAXED);

	system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, (long)mask, sizeof(all));
}

ALWAYS_INLINE void ring_doorbell(void)
{
	__atomic_add_fetch(&CONTROL->doorbell, 1, __ATOMIC_SEQ_CST);
	system_call(SYS_futex, (long)&CONTROL->doorbell, FUTEX_WAKE, 1, 0);
}

/* Only the tracer opens it again, with all threads stopped. */
ALWAYS_INLINE void close_gate(enum pause_reason reason)
{
	if (!__atomic_exchange_n(GATE, 0, __ATOMIC_SEQ_CST))
		return;
	system_call(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&CONTROL->paused_at, 0, 0);
	__atomic_store_n(&CONTROL->pause_reason, reason, __ATOMIC_RELEASE);
	ring_doorbell();
}

/* No handler may be able to run. Without an answer in time, it closes the gate and gives PASS. */
enum mailbox_state ask_tracer(struct mailbox *mailbox, enum request_kind kind);
