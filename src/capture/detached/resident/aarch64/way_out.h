/*
 * The steps that take a thread's registers back to the program's own code, for the tracer at a stop
 * and for the wrapper in a signal's frame.
 */
#pragma once

#include "capture/detached/resident/private.h"
#include "capture/recorder/resident/registers_aarch64.h"

enum { FIRST_SPILLED = 14, LANE_REGISTER = 15, WAY_BACK = 16, KEPT_NUMBER = 17 };

ALWAYS_INLINE bool is_before_lane(uint64_t ip)
{
	return ip - RECORDER_BASE < IMAGE_IN_LANE;
}

/* One store, after all others, since a second signal may interrupt the wrapper: see frames.h. */
ALWAYS_INLINE void go_to(struct user_regs_struct *user, uint64_t ip, uint64_t sp)
{
	/* Our `br` would else be taken for a branch to there, which BTI may forbid. */
	user->pstate &= ~BRANCH_TYPE_BITS;
	__asm__ volatile("stp %3, %4, [%2]"
			 : "=m"(user->sp), "=m"(user->pc)
			 : "r"(&user->sp), "r"(sp), "r"(ip)
			 : "memory");
}

/* To the stub. */
ALWAYS_INLINE void leave_lookup(struct user_regs_struct *user)
{
	if (user->pc >= RECORDER_BASE + IMAGE_LOOKUP) {
		user->regs[0] = user->regs[FIRST_SPILLED];
		user->regs[NUMBER_REGISTER] = user->regs[KEPT_NUMBER];
	}
	go_to(user, user->regs[WAY_BACK], user->sp);
}

/* These take an offset in a stub. */
ALWAYS_INLINE bool has_lowered_stack(uint64_t at)
{
	return at > STUB_CALL && at != STUB_FALLBACK && at != STUB_DONE && at != WAY_END;
}

ALWAYS_INLINE bool has_spilled(uint64_t at)
{
	return has_lowered_stack(at) && at != STUB_CALL + SYSCALL_SIZE;
}

/* `spill` is what the stack pointer points to. */
ALWAYS_INLINE void unspill(struct user_regs_struct *user, const uint64_t *spill)
{
	for (size_t i = 0; i < 2; i++) {
		user->regs[FIRST_SPILLED + i] = spill[SPILL_X14_X15 / sizeof(*spill) + i];
		user->regs[WAY_BACK + i] = spill[SPILL_X16_X17 / sizeof(*spill) + i];
	}
}

/* From the stub, with the spilled registers back. */
ALWAYS_INLINE void go_to_site(struct user_regs_struct *user, const struct patch_site *site)
{
	uint64_t at = user->pc - site->stub;

	go_to(user, at < STUB_DONE ? site->ip - SYSCALL_SIZE : site->ip,
	      user->sp + (has_lowered_stack(at) ? SPILL_SIZE : 0));
}
