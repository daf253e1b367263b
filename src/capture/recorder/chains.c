/* Each stack is unwound once, at a stop. The recorder then recognises it by its chain. */
#include "capture/recorder/chains.h"

#include "capture/recorder/resident/find_stack.h"
#include "capture/stacks/stacks.h"
#include "tracee/memory.h"

/* A larger table is forgotten unread, since a JIT may map code all the time. */
enum { MAX_SEARCHED_WORDS = 32 * 1024 };

/* The recorder's search for a stopped thread's stack, as the tracer repeats it. */
struct chain_search {
	const struct shared_memory *region;
	const struct unwind_proof *proof;
	pid_t tid;
	size_t proven;	      /* how many of the proof's first words the search has compared */
	struct chain_key key; /* that it looks for next */
	bool fork_matters;    /* the value in `key` is a part of the proof */
	bool fork_is_next;    /* ... and is its next word */
};

enum chain_match { CHAIN_MATCHES, CHAIN_DIFFERS, CHAIN_DAMAGED };

/* The tracee can write to the chains, so each field is read once, and checked. */
static enum chain_match compare_chain(struct chain_search *search, uint32_t at)
{
	const volatile struct chain *chain = chain_at(search->region, at);
	const struct unwind_proof *proof = search->proof;
	size_t count = chain->count;

	if (count > UNWIND_PROOF_WORDS || at + CHAIN_HEAD_WORDS + 2 * count > CHAIN_WORDS)
		return CHAIN_DAMAGED;
	for (uint32_t i = 0; i < CHAIN_REGISTERS; i++) {
		if (chain->used_registers >> i & 1 && chain->registers[i] != proof->registers[i]) {
			search->key = (struct chain_key){chain_fork(at, FORK_AT_REGISTER + i),
							 proof->registers[i]};
			search->fork_matters = proof->used_registers >> i & 1;
			search->fork_is_next = false;
			return CHAIN_DIFFERS;
		}
	}
	for (uint32_t i = 0; i < count; i++) {
		uint64_t address = chain->words[i].address;
		bool is_next = search->proven < proof->count &&
			       proof->words[search->proven].address == address;
		uint64_t value;

		if (is_next)
			value = proof->words[search->proven].value;
		else if (memory_read(search->tid, address, &value, sizeof(value)) < sizeof(value))
			return CHAIN_DAMAGED;
		if (value != chain->words[i].value) {
			search->key = (struct chain_key){chain_fork(at, i), value};
			search->fork_matters = search->fork_is_next = is_next;
			return CHAIN_DIFFERS;
		}
		search->proven += is_next;
	}
	return CHAIN_MATCHES;
}

/*
 * Whether the stack needs a new chain, whose key and first word are then in `search`. It may not:
 * a call also stops for other reasons than an unknown stack, such as a full ring.
 */
static bool find_free_branch(struct chain_search *search)
{
	uint32_t at = chain_find(search->region, search->key);

	for (uint32_t parent = 0; at;) {
		if (at <= parent || compare_chain(search, at) != CHAIN_DIFFERS)
			return false;
		parent = at;
		at = chain_find(search->region, search->key);
		if (at || search->fork_matters) {
			search->proven += search->fork_is_next;
		} else {
			search->key = (struct chain_key){search->key.from | CHAIN_ANY_VALUE, 0};
			at = chain_find(search->region, search->key);
		}
	}
	return true;
}

/* Whether a thread may be reading a chain, or has a record that names one and is not yet drained.
 */
static bool are_chains_in_use(const struct share *share)
{
	for (const struct lane_reader *reader = share->readers; reader;
	     reader = reader->next_sibling) {
		const struct lane *lane = reader->lane;

		if (__atomic_load_n(&lane->phase, __ATOMIC_ACQUIRE) == PHASE_BEFORE ||
		    __atomic_load_n(&lane->head, __ATOMIC_ACQUIRE) != reader->tail)
			return true;
	}
	return false;
}

/*
 * A full table is emptied in two steps. First its chains are forgotten, so that every call stops.
 * At a later stop, when no thread has to do with them any more, their room is used again.
 */
static bool try_to_recycle(struct share *share)
{
	if (are_chains_in_use(share))
		return false;
	while (share->stack_count)
		stack_unref(share->stacks[--share->stack_count]);
	share->chain_words = 0;
	return true;
}

static void publish(struct share *share, struct stack *stack, const struct unwind_proof *proof,
		    pid_t tid)
{
	struct chain_search search = {share->region, proof, tid, .key = {proof->ip, proof->sp}};

	if ((share->chain_words == CHAIN_WORDS && !try_to_recycle(share)) ||
	    !find_free_branch(&search))
		return;

	size_t at = MAX(share->chain_words, (size_t)1);
	size_t count = proof->count - search.proven;
	size_t end = at + CHAIN_HEAD_WORDS + 2 * count;
	uint32_t *bucket = &share->region->buckets[chain_bucket(search.key)];

	if (end >= CHAIN_WORDS) {
		chains_forget(share);
		share->chain_words = CHAIN_WORDS;
		return;
	}
	GROW(share->stacks, share->stack_capacity, share->stack_count + 1);
	share->stacks[share->stack_count++] = stack_ref(stack);

	struct chain *chain = (struct chain *)&share->region->chains[at];

	*chain = (struct chain){
		.key = search.key,
		.registers = {proof->registers[PROOF_FP], proof->registers[PROOF_LINK]},
		.next = *bucket,
		.stack = (uint32_t)share->stack_count,
		.used_registers = proof->used_registers,
		.count = (uint32_t)count,
	};
	memcpy(chain->words, &proof->words[search.proven], count * sizeof(proof->words[0]));
	share->chain_words = end;
	__atomic_store_n(bucket, (uint32_t)at, __ATOMIC_RELEASE);
}

static void publish_foreseen(void *context, struct stack *stack, const struct unwind_proof *proof)
{
	const struct task *task = context;

	publish(recorder_space_of(task)->share, stack, proof, task->tid);
}

void chains_foresee(struct task *task, uint64_t ip)
{
	stacks_foresee(task, ip, publish_foreseen, task);
}

struct stack *chains_unwind(struct share *share, struct task *task, bool *recognisable)
{
	struct unwind_proof proof;

	proof.valid = false;

	struct stack *stack = stacks_unwind(task, &proof);

	*recognisable = !stack || proof.valid || proof.is_withheld;
	if (stack && proof.valid)
		publish(share, stack, &proof, task->tid);
	if (stack)
		chains_foresee(task, proof.ip);
	return stack;
}

/* The chains themselves stay: a thread may be reading one, and records may name their stacks. */
void chains_forget(struct share *share)
{
	for (size_t i = 0; share->chain_words && i < CHAIN_BUCKETS; i++)
		__atomic_store_n(&share->region->buckets[i], 0, __ATOMIC_RELAXED);
}

/* Every code address that a stack depends on is a word of its chain, or of one before it. */
static bool may_lead_into(const struct share *share, uint64_t start, uint64_t size)
{
	const uint64_t address_bits = (UINT64_C(1) << 48) - 1; /* without a signature */

	if (share->chain_words > MAX_SEARCHED_WORDS)
		return true;
	for (size_t i = 0; i < share->chain_words; i++)
		if (((share->region->chains[i] - start) & address_bits) <= size)
			return true;
	return false;
}

void chains_note_code(struct share *share, uint64_t start, uint64_t size)
{
	if (may_lead_into(share, start, roundup(size, PAGE_BYTES)))
		chains_forget(share);
}
