/* How the kernel is called on aarch64, and where its signal frames have the registers. */
#pragma once

#include "capture/detached/resident/private.h"
#include "capture/detached/resident/signal_frame.h"

enum { RED_ZONE = 0, FRAME_ALIGNMENT = 16 };

ALWAYS_INLINE long system_call(long number, long a, long b, long c, long d)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;

	/* A restart through restart_syscall changes x8. */
	__asm__ volatile("svc 0" : "+r"(x0), "+r"(x8) : "r"(x1), "r"(x2), "r"(x3) : "memory");
	return x0;
}

_Static_assert(offsetof(struct signal_frame, flags) == FRAME_CONTEXT &&
		       offsetof(struct signal_frame, notes) == FRAME_NOTES &&
		       offsetof(struct signal_frame, user) == FRAME_REGISTERS,
	       "layout.h must match");

ALWAYS_INLINE uint64_t frame_ip(const struct signal_frame *frame)
{
	return frame->user.pc;
}

ALWAYS_INLINE uint64_t frame_sp(const struct signal_frame *frame)
{
	return frame->user.sp;
}

ALWAYS_INLINE int64_t frame_result(const struct signal_frame *frame)
{
	return (int64_t)frame->user.regs[0];
}
