/*
 * How the recorder recognises a stack that the tracer has unwound before.
 *
 * A chain holds the words that prove a thread to be in one stack. Stacks with the same instruction
 * and stack pointer form a tree: where a word differs, the value that was found there leads to a
 * branch, which holds only the words that have not been compared yet. So the search takes as long
 * as one proof, however many lines of a script share a native stack.
 */
#pragma once

#include "capture/recorder/resident/shared.h"

/* The first of a lane's saved registers: the frame pointer, and on aarch64 the link register. */
enum { CHAIN_REGISTERS = 2 };

struct chain_key {
	uint64_t from;	/* a root's instruction, or chain_fork() */
	uint64_t value; /* a root's stack pointer, or what was found at the fork */
};

struct chain {
	struct chain_key key;
	uint64_t registers[CHAIN_REGISTERS];
	uint32_t next; /* in its bucket: an index in `chains`, or 0 */
	uint32_t stack;
	uint32_t used_registers; /* a bit for each */
	uint32_t count;
	struct chain_word {
		uint64_t address, value;
	} words[];
};

enum { CHAIN_HEAD_WORDS = sizeof(struct chain) / sizeof(uint64_t), FORK_AT_REGISTER = 0xfff0 };

/* No instruction has the highest bit set. */
#define CHAIN_FORK (UINT64_C(1) << 63)
/* Marks the branch for stacks that do not depend on the word at the fork. Its `value` is 0. */
#define CHAIN_ANY_VALUE (UINT64_C(1) << 62)

/* `word` is the index of the word that differs, or FORK_AT_REGISTER plus that of the register. */
static inline uint64_t chain_fork(uint32_t chain, uint32_t word)
{
	return CHAIN_FORK | (uint64_t)chain << 16 | word;
}

static inline uint32_t chain_bucket(struct chain_key key)
{
	const uint64_t odd = 0x9e3779b97f4a7c15U;

	return (uint32_t)(((key.from * odd ^ key.value) * odd) >> 40) % CHAIN_BUCKETS;
}

static inline const struct chain *chain_at(const struct shared_memory *region, uint32_t at)
{
	return (const struct chain *)&region->chains[at];
}

/* Returns 0 if there is none. Each lies before the one that names it, so a damaged list ends too.
 */
static inline uint32_t chain_find(const struct shared_memory *region, struct chain_key key)
{
	uint32_t at = __atomic_load_n(&region->buckets[chain_bucket(key)], __ATOMIC_ACQUIRE);

	for (uint32_t limit = CHAIN_WORDS - CHAIN_HEAD_WORDS; at && at < limit;) {
		const struct chain *chain = chain_at(region, at);

		if (chain->key.from == key.from && chain->key.value == key.value)
			return at;
		limit = at;
		at = __atomic_load_n(&chain->next, __ATOMIC_RELAXED);
	}
	return 0;
}

/* Whether the thread is in this chain's stack. If not, `fork` is where it differs. */
static inline bool is_in_chain(const struct chain *chain, uint32_t at, const uint64_t *registers,
			       struct chain_key *fork)
{
	typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

	for (uint32_t i = 0; i < CHAIN_REGISTERS; i++) {
		if (chain->used_registers >> i & 1 && chain->registers[i] != registers[i]) {
			*fork = (struct chain_key){chain_fork(at, FORK_AT_REGISTER + i),
						   registers[i]};
			return false;
		}
	}
	for (uint32_t i = 0; i < chain->count; i++) {
		uint64_t value = *(const volatile unaligned_word *)chain->words[i].address;

		if (value != chain->words[i].value) {
			*fork = (struct chain_key){chain_fork(at, i), value};
			return false;
		}
	}
	return true;
}

/* Runs in the tracee. Returns a chain's `stack`, or 0. */
static inline uint32_t find_stack(const struct shared_memory *region, const struct lane *lane,
				  uint64_t ip)
{
	struct chain_key fork = {ip, lane->sp};

	/* A branch lies after its parent. */
	for (uint32_t parent = 0, at = chain_find(region, fork); at > parent;) {
		if (is_in_chain(chain_at(region, at), at, lane->saved, &fork))
			return chain_at(region, at)->stack;
		parent = at;
		at = chain_find(region, fork);
		if (!at)
			at = chain_find(region, (struct chain_key){fork.from | CHAIN_ANY_VALUE, 0});
	}
	return 0;
}
