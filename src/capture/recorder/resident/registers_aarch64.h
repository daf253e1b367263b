/* Where a lane keeps a thread's registers on aarch64. lane_aarch64.S puts them there. */
#pragma once

#include <sys/user.h>

#include "capture/recorder/resident/shared.h"
#include "tracee/pstate.h"

enum { NUMBER_REGISTER = 8 };

/* All but x7, x16, x17 and the program counter. */
static inline void lane_load_registers(struct user_regs_struct *user, const struct lane *lane)
{
	static const uint8_t numbers[LANE_SAVED_COUNT] = {
		29, 30, 6, 9, 10, 11, 12, 13, 14, 15, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28};

	for (size_t i = 0; i < 6; i++)
		user->regs[i] = lane->args[i];
	for (size_t i = 0; i < LANE_SAVED_COUNT; i++)
		user->regs[numbers[i]] = lane->saved[i];
	user->regs[NUMBER_REGISTER] = lane->number;
	user->sp = lane->sp;
	user->pstate ^= (user->pstate ^ lane->flags) & FLAG_BITS;
}
