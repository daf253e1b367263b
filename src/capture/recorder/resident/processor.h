/* The few instructions that C has no words for. A cycle is a quarter to one nanosecond. */
#pragma once

#include <stdint.h>

#ifdef __x86_64__
/* Only for just after a system call, whose return no instruction runs ahead of. */
static inline uint64_t read_cycles_unfenced(void)
{
	uint32_t low;
	uint32_t high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

/* The fence keeps the reading from running ahead of the loads before it. */
static inline uint64_t read_cycles(void)
{
	__asm__ volatile("lfence" : : : "memory");
	return read_cycles_unfenced();
}

static inline void prefetch_to_write(const void *address)
{
	__asm__ volatile("prefetchw (%0)" : : "r"(address));
}
#else
/* The counter ticks at 1 MHz to 1 GHz, by the machine, and is scaled to over 2 GHz. */
static inline uint64_t read_cycles_unfenced(void)
{
	uint64_t count;
	uint64_t frequency;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count) : : "memory");
	__asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
	return count << __builtin_clz((uint32_t)frequency | 1);
}

static inline uint64_t read_cycles(void)
{
	__asm__ volatile("dsb ld; isb" : : : "memory");

	uint64_t cycles = read_cycles_unfenced();

	__asm__ volatile("isb" : : : "memory");
	return cycles;
}

static inline void prefetch_to_write(const void *address)
{
	__builtin_prefetch(address, 1);
}
#endif
