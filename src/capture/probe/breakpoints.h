/*
 * The breakpoints and semaphores of one address space. munmap is not seen, and a
 * fork copies the memory some time before we copy this record of it. So each write
 * first checks what is mapped there and what it holds, and may be repeated.
 */
#pragma once

#include "capture/probe/sites.h"
#include "tracee/mappings.h"

struct breakpoints {
	struct loaded_file *files;
	int memory; /* /proc/PID/mem, which works on after the process has made itself unreadable */
	bool armed; /* something may be written that is not restored */
};

struct hit {
	const struct probe_site *site;
	enum arch arch;
	uint64_t bias;
};

void breakpoints_init(struct breakpoints *breakpoints);
/* For a forked child. `to` is fresh. */
void breakpoints_copy(struct breakpoints *to, const struct breakpoints *from);
void breakpoints_deinit(struct breakpoints *breakpoints);

/* Drops the files that are no longer mapped. */
void breakpoints_prune(struct breakpoints *breakpoints, const struct mappings *mappings);
/* Whether this mapping belongs to a file that was added. */
bool breakpoints_cover(const struct breakpoints *breakpoints, const struct mapping *mapping);
/* `inherited`: the breakpoints that are found in place are ours, from an unknown parent. */
void breakpoints_add(struct breakpoints *breakpoints, struct probe_sites *sites,
		     const struct mapping *mapping, uint64_t bias, bool inherited);

/* Turns on what is mapped between the addresses. Returns how many probes have newly failed. */
size_t breakpoints_arm(struct breakpoints *breakpoints, pid_t tid, const struct mappings *mappings,
		       uint64_t start, uint64_t end);
/* Puts everything back, and clears `armed` if it could. The task may be running. */
void breakpoints_disarm(struct breakpoints *breakpoints, pid_t tid);

/* It also finds one that has been taken out, since its signal may still be on the way. */
bool breakpoints_find(const struct breakpoints *breakpoints, uint64_t address, struct hit *hit);
