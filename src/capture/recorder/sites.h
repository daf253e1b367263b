/* The patched system call sites of an address space, and the stubs that they jump to. */
#pragma once

#include <sys/types.h>

#include "base/util.h"

enum { ARENA_SIZE = 128 * 1024, STUB_SIZE = 64, MAX_EDIT = 8 };
/* Of x86 code, which alone has to move to make room for a jump. */
enum { JUMP_SIZE = 5, MAX_INSTRUCTION = 15, OVERLAP_CALL_DISTANCE = 0x050f0000 };

/* A mapping that holds stubs, within a jump's reach of their sites. */
struct stub_arena {
	uint64_t base;
	uint8_t used[ARENA_SIZE / STUB_SIZE / 8];
};

/* Replaces the first bytes of one instruction. */
struct code_edit {
	uint64_t address;
	uint8_t size;
	bool abandoned; /* it stays, though its site is no longer patched */
	uint8_t before[MAX_EDIT], after[MAX_EDIT];
};

/* On x86, instructions of the program that run from a copy. Their first has become a jump to it. */
struct moved_code {
	uint64_t from, to;
	uint8_t size;
};

struct patch_site {
	uint64_t ip; /* just after its system call instruction */
	uint64_t stub;
	struct moved_code lead;	     /* up to the call; in the stub. It may be empty. */
	struct moved_code neighbour; /* one instruction that made room; a jump back follows it */
	uint64_t hop;		     /* a jump on the way to the stub, or 0 */
	/* In the order in which they are made. Only the second leads to the stub. */
	struct code_edit edits[2];
};

/* Zero-initialise. */
struct patches {
	struct stub_arena *arenas;
	size_t arena_count, arena_capacity;
	struct patch_site *sites;
	size_t site_count, site_capacity;
	bool is_frozen; /* no thread runs while an edit is made */
};

void patches_copy(struct patches *to, const struct patches *from);
void patches_deinit(struct patches *patches);

void patches_add_arena(struct patches *patches, uint64_t base);
/* One that a jump from `ip` reaches, or NULL. */
struct stub_arena *patches_arena(const struct patches *patches, uint64_t ip);
/* The one that holds `address`, or NULL. */
struct stub_arena *patches_arena_at(const struct patches *patches, uint64_t address);
bool arena_is_free(const struct stub_arena *arena, uint64_t address);
/* The first free stub at or after `address`, or 0. */
uint64_t arena_next_free(const struct stub_arena *arena, uint64_t address);

/* Enters a site, and takes its room in the arena. */
void patches_add(struct patches *patches, const struct patch_site *site);

/* The one whose system call instruction ends at `ip`, or NULL. */
const struct patch_site *patches_site(const struct patches *patches, uint64_t ip);

static inline bool edit_within(const struct code_edit *edit, uint64_t start, uint64_t size)
{
	return edit->size && !edit->abandoned &&
	       (edit->address - start < size || start - edit->address < edit->size);
}

/* Whether any byte of the range is edited. */
bool patches_within(const struct patches *patches, uint64_t start, uint64_t size);

/* Turns a copy of the code at `start` into what it was before the edits. */
void patches_unedit(const struct patches *patches, uint64_t start, uint8_t *bytes, size_t size);

/* The place in the program's own code that an address in a stub stands for. */
struct code_place {
	uint64_t ip;
	/*
	 * If the thread has only followed a jump of ours to get here, where it can go on
	 * without meeting another; else 0.
	 */
	uint64_t after_jump;
};

bool patches_locate(const struct patches *patches, pid_t tid, uint64_t ip,
		    struct code_place *place);
