/*
 * Stands in for rt_sigaction, so that each new handler gets a thunk and the program never sees one.
 * It needs neither a lane nor the tracer, and runs on the program's stack. A handler may interrupt
 * it, so all of it lies in one section, by which signals.c knows it.
 */
#include <asm/errno.h>

#include "capture/detached/resident/requests.h"

long set_action(int signal, const struct kernel_action *action, struct kernel_action *old,
		long mask_size);

/* The kernel reads the action before it checks the signal. */
ALWAYS_INLINE bool can_read(const struct kernel_action *action)
{
	return system_call(SYS_rt_sigaction, 0, (long)action, 0, sizeof(action->mask)) == -EINVAL;
}

__attribute__((section(".actions"))) long set_action(int signal, const struct kernel_action *action,
						     struct kernel_action *old, long mask_size)
{
	const bool is_readable = action && can_read(action);
	const uint64_t flags = is_readable ? action->flags : 0;
	struct kernel_action wrapped;

	if (is_readable && action_needs_thunk(action, signal == SIGSEGV || signal == SIGBUS)) {
		__atomic_fetch_and(&HANDLERS->ignored, ~(UINT64_C(1) << ((signal - 1) & 63)),
				   __ATOMIC_SEQ_CST);
		wrapped = *action;
		action = &wrapped;
		if (!action_wrap(HANDLERS, &wrapped)) {
			HANDLERS->is_pinned = true;
			close_gate(PAUSE_UNUSUAL_STATE);
		}
	}

	long result = system_call(SYS_rt_sigaction, signal, (long)action, (long)old, mask_size);

	if (!result && old)
		action_unwrap(HANDLERS, signal, old);
	if (!result)
		action_note(HANDLERS, signal, flags);
	return result;
}
