/* Each stack is unwound once, at a stop. The recorder then recognises it by its chain. */
#include "capture/recorder/chains.h"

#include "capture/stacks/stacks.h"

static void publish(struct share *share, struct stack *stack, const struct unwind_proof *proof)
{
	size_t at = MAX(share->chain_words, (size_t)1);
	size_t words = sizeof(struct chain) / sizeof(uint64_t) + 2 * proof->count;
	uint32_t *bucket = &share->region->buckets[chain_bucket(proof->ip, proof->sp)];

	if (at + words > CHAIN_WORDS)
		return;
	GROW(share->stacks, share->stack_capacity, share->stack_count + 1);
	share->stacks[share->stack_count++] = stack_ref(stack);

	struct chain *chain = (struct chain *)&share->region->chains[at];

	*chain = (struct chain){
		.ip = proof->ip,
		.sp = proof->sp,
		.fp = proof->fp,
		.next = *bucket,
		.stack = (uint32_t)share->stack_count,
		.uses_fp = proof->uses_fp,
		.count = (uint32_t)proof->count,
	};
	memcpy(chain->words, proof->words, proof->count * sizeof(proof->words[0]));
	share->chain_words = at + words;
	__atomic_store_n(bucket, (uint32_t)at, __ATOMIC_RELEASE);
}

/* A call also stops for other reasons than an unknown stack, such as a full ring. */
static bool is_published(const struct share *share, const struct stack *stack,
			 const struct unwind_proof *proof)
{
	uint32_t at = share->region->buckets[chain_bucket(proof->ip, proof->sp)];

	for (size_t limit = share->chain_words; at && at < limit;) {
		struct chain chain = *(const struct chain *)&share->region->chains[at];

		if (chain.stack - 1 < share->stack_count &&
		    share->stacks[chain.stack - 1] == stack && chain.sp == proof->sp &&
		    (!chain.uses_fp || chain.fp == proof->fp) && chain.count == proof->count &&
		    at + 2 * (size_t)chain.count < CHAIN_WORDS &&
		    memcmp(((const struct chain *)&share->region->chains[at])->words, proof->words,
			   proof->count * sizeof(proof->words[0])) == 0)
			return true;
		limit = at;
		at = chain.next;
	}
	return false;
}

struct stack *chains_unwind(struct share *share, struct task *task, bool *recognisable)
{
	struct unwind_proof proof;

	proof.valid = false;

	struct stack *stack = stacks_unwind(task, &proof);

	*recognisable = !stack || proof.valid;
	if (stack && proof.valid && !is_published(share, stack, &proof))
		publish(share, stack, &proof);
	return stack;
}

/* The chains themselves stay: a thread may be reading one, and records may name their stacks. */
void chains_forget(struct share *share)
{
	for (size_t i = 0; share->chain_words && i < CHAIN_BUCKETS; i++)
		__atomic_store_n(&share->region->buckets[i], 0, __ATOMIC_RELAXED);
}
