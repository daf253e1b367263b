/* Rewrites system call sites to jump to stubs, which live in arenas within a jump's reach. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

enum { ARENA_SIZE = 128 * 1024, STUB_SIZE = 64 };

struct arena {
	uint64_t base;
	uint8_t used[ARENA_SIZE / STUB_SIZE / 8];
};

struct edit {
	uint64_t address;
	uint8_t size;
	uint8_t before[8], after[8];
};

struct site {
	uint64_t ip; /* just after its system call instruction */
	uint64_t stub;
	int32_t number; /* that the stub loads, or -1 */
	uint64_t hop;	/* a jump on the way to the stub, or 0 */
	uint64_t moved; /* a copy of the instruction at `ip`, with a jump back after it; or 0 */
	uint8_t moved_size;
	struct edit edits[2];
};

/* Zero-initialise. */
struct patches {
	struct arena *arenas;
	size_t arena_count, arena_capacity;
	struct site *sites;
	size_t site_count, site_capacity;
};

void patches_copy(struct patches *to, const struct patches *from);
void patches_deinit(struct patches *patches);

void patches_add_arena(struct patches *patches, uint64_t base);
bool patches_reach(const struct patches *patches, uint64_t ip);

/*
 * Patches the site that made call `number` from just before `ip`, within the code
 * from `start` to `end`. No thread of the process may be running, but they may
 * be anywhere. False if the site has none of the known forms.
 */
bool patch_site(struct patches *patches, pid_t tid, uint64_t ip, uint32_t number, uint64_t start,
		uint64_t end);

/* Whether any site in the range is patched, and undoing that. The stubs stay. */
bool patches_within(const struct patches *patches, uint64_t start, uint64_t size);
void patches_undo(struct patches *patches, pid_t tid, uint64_t start, uint64_t size);

/* The place in the program's own code that an address in a stub stands for. */
struct place {
	uint64_t ip;
	int32_t number; /* to be put in %rax, or -1 */
};

bool patches_locate(const struct patches *patches, pid_t tid, uint64_t ip, struct place *place);
