/*
 * Keeps the recorder from faulting on a bad pointer, for which the program expects
 * EFAULT. The tracer can hide a fault, but not what it does to a thread that blocks or
 * ignores SIGSEGV: the kernel unblocks the signal and resets its action.
 *
 * So the kernel is asked about each page first. That takes a call, and a page that is
 * used again and again is therefore trusted for some milliseconds, unless a fault on it
 * would do that harm.
 */
#pragma once

#include <signal.h>
#include <sys/syscall.h>

#include <asm/errno.h>

#include "capture/recorder/resident/shared.h"

long own_call(long a, long b, long c, long d, long e, long number);

/* rt_sigprocmask reads its set before it checks the first argument. */
static inline bool kernel_can_read(uint64_t page)
{
	return page && own_call(-1, (long)(page * PAGE_BYTES), 0, sizeof(uint64_t), 0,
				SYS_rt_sigprocmask) == -EINVAL;
}

static inline bool is_ignored(int signal)
{
	uint64_t action[4] = {(uint64_t)SIG_IGN}; /* the kernel's struct, handler first */

	own_call(signal, 0, (long)action, sizeof(uint64_t), 0, SYS_rt_sigaction);
	return action[0] == (uint64_t)SIG_IGN;
}

static inline bool fault_would_be_harmless(void)
{
	uint64_t blocked = UINT64_MAX;

	own_call(SIG_BLOCK, 0, (long)&blocked, sizeof(blocked), 0, SYS_rt_sigprocmask);
	return !(blocked & (1U << (SIGSEGV - 1) | 1U << (SIGBUS - 1))) && !is_ignored(SIGSEGV) &&
	       !is_ignored(SIGBUS);
}

/* The low bits of an entry of `readable`. Above them is the page, and above that the time. */
enum page_state { PAGE_SEEN_ONCE = 1, PAGE_TRUSTED, PAGE_NEVER_TRUSTED, PAGE_STATE_BITS = 2 };

static inline bool page_is_readable(struct lane *lane, uint64_t page, uint64_t cycles)
{
	enum { PAGE_BITS = 40, TRUST_SHIFT = 26 };
	uint64_t *entry = &lane->readable[page % READABLE_PAGES];
	/* A signal's handler starts after a stop, and may run with SIGSEGV blocked. */
	uint64_t period = (cycles >> TRUST_SHIFT) + lane->stops;
	uint64_t key = (period << PAGE_BITS | page) << PAGE_STATE_BITS;

	if (page >> PAGE_BITS)
		return false;
	if (*entry == (key | PAGE_TRUSTED) || page == lane->sp / PAGE_BYTES)
		return true;
	if (!kernel_can_read(page))
		return false;
	if (*entry == (key | PAGE_SEEN_ONCE))
		*entry = key | (fault_would_be_harmless() ? PAGE_TRUSTED : PAGE_NEVER_TRUSTED);
	else if (*entry != (key | PAGE_NEVER_TRUSTED))
		*entry = key | PAGE_SEEN_ONCE;
	return true;
}

/* `size` is not 0. */
static inline bool is_readable(struct lane *lane, uint64_t address, uint64_t size, uint64_t cycles)
{
	uint64_t page = address / PAGE_BYTES;

	do {
		if (!page_is_readable(lane, page, cycles))
			return false;
	} while (page++ < (address + size - 1) / PAGE_BYTES);
	return true;
}
