/* The tables for 64-bit Arm. */
#pragma once

#include "tracee/architecture.h"

#define AARCH64_SVC_0 UINT32_C(0xd4000001) /* the system call instruction */

extern const struct machine aarch64_machine;
/* Defined only in a build for this processor. */
extern const struct architecture aarch64_architecture;

#ifdef __aarch64__
/* `b`, from one address to another. */
static inline uint32_t aarch64_branch(uint64_t from, uint64_t to)
{
	return UINT32_C(0x14000000) | ((to - from) >> 2 & 0x3ffffff);
}

/* Until it is called with no `tid`, that task seems to have these, for the unwinder. */
void aarch64_stand_in(pid_t tid, const struct user_regs_struct *user, uint64_t thread_pointer);
/* 0 if it cannot be read. */
uint64_t aarch64_thread_pointer(pid_t tid);
/* Whether a system call would change the thread's vector registers, as it does those of SVE. */
bool aarch64_has_wide_vectors(pid_t tid);
/* Whether it has a guarded control stack. */
bool aarch64_has_control_stack(pid_t tid);
#endif
