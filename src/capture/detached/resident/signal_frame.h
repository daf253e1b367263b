/* What the kernel puts on the stack for a signal: its struct rt_sigframe. */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <sys/user.h>
#include <ucontext.h>

struct signal_frame {
#ifdef __x86_64__
	uint64_t restorer;
	uint64_t flags, link;
	stack_t stack;
	uint64_t registers[NGREG];
	uint64_t float_state, reserved[8];
	uint64_t mask;
	siginfo_t info;
	/* The floating-point state lies above it. */
#else
	siginfo_t info;
	uint64_t flags, link;
	stack_t stack;
	uint64_t mask;
	/* The kernel leaves this room unused. The wrapper notes what the handler is to start with.
	 */
	struct {
		uint64_t thunk, restorer;
		uint64_t
			copy_offset; /* x29 points to the copy of itself and x30, above the frame */
		uint64_t mask, unused[11];
	} notes;
	_Alignas(16) uint64_t fault_address;
	struct user_regs_struct user;
	_Alignas(16) uint8_t records[4096];
#endif
};
