/* How the kernel is called on x86_64, and what it puts on the stack for a signal. */
#pragma once

#include <ucontext.h>

#include "capture/detached/resident/private.h"

enum { RED_ZONE = 128, FRAME_ALIGNMENT = 64 /* for xsave */ };

ALWAYS_INLINE long system_call(long number, long a, long b, long c, long d)
{
	register long fourth __asm__("r10") = d;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(fourth)
			 : "rcx", "r11", "memory");
	return number;
}

/* The kernel's struct rt_sigframe. The floating-point state lies above it. */
struct signal_frame {
	uint64_t restorer;
	uint64_t flags, link;
	stack_t stack;
	uint64_t registers[NGREG];
	uint64_t float_state, reserved[8];
	uint64_t mask;
	siginfo_t info;
};

ALWAYS_INLINE uint64_t frame_ip(const struct signal_frame *frame)
{
	return frame->registers[REG_RIP];
}

ALWAYS_INLINE uint64_t frame_sp(const struct signal_frame *frame)
{
	return frame->registers[REG_RSP];
}

ALWAYS_INLINE int64_t frame_result(const struct signal_frame *frame)
{
	return (int64_t)frame->registers[REG_RAX];
}
