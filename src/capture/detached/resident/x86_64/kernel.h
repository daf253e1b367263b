/* How the kernel is called on x86_64, and where its signal frames have the registers. */
#pragma once

#include "capture/detached/resident/private.h"
#include "capture/detached/resident/signal_frame.h"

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
