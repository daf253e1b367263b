/*
 * A function points to its newest code, which need not be the code that a frame runs: that may
 * have been replaced, or compiled for one loop. But all instructions follow the header of their
 * InstructionStream, so the nearest header before an address is the one that it belongs to.
 */
#include "unwind/interpreters/v8_code.h"

enum { CODE_ALIGNMENT = 64, KIND_MASK = 15, BLOCK_SIZE = 4096, MAX_CODE_SIZE = 4 << 20 };

static uint64_t stream_before(const struct v8_heap *heap, uint64_t start)
{
	return start - heap->layout->at.stream_header + 1;
}

/* The Code whose instructions start here, or 0. It and its InstructionStream point to each other.
 */
static uint64_t code_starting_at(const struct v8_heap *heap, uint64_t start)
{
	uint64_t stream = stream_before(heap, start);
	uint64_t code = v8_field(heap, stream, V8_STREAM_CODE);

	return v8_is(heap, stream, V8_INSTRUCTION_STREAM) && v8_is(heap, code, V8_CODE) &&
			       v8_raw(heap, code, V8_CODE_STREAM, sizeof(stream)) == stream &&
			       v8_raw(heap, code, V8_CODE_START, sizeof(start)) == start
		       ? code
		       : 0;
}

static bool may_be_pointer(uint64_t word)
{
	return word % sizeof(word) == 1 && word >> 47 == 0;
}

static struct v8_code classify(const struct v8_heap *heap, uint64_t object, uint64_t start,
			       uint64_t ip)
{
	const struct v8_offsets *at = &heap->layout->at;
	uint64_t kind = v8_raw(heap, object, at->code_flags, 4) & KIND_MASK;
	struct v8_code code = {V8_TIER_BUILTIN, kind == at->baseline_kind + 1U, object, start};

	if (ip - start > v8_raw(heap, object, at->code_size, 4))
		return (struct v8_code){0};
	if (kind >= at->baseline_kind)
		code.tier = kind == at->baseline_kind ? V8_TIER_BASELINE : V8_TIER_OPTIMIZED;
	return code;
}

struct v8_code v8_find_code(const struct v8_heap *heap, uint64_t ip)
{
	uint64_t block[BLOCK_SIZE / sizeof(uint64_t)] = {0};
	uint64_t base = UINT64_MAX;

	for (uint64_t start = (ip - 1) & -(uint64_t)CODE_ALIGNMENT; ip - start < MAX_CODE_SIZE;
	     start -= CODE_ALIGNMENT) {
		uint64_t header = v8_address(stream_before(heap, start), 0);

		if (header < base) {
			base = header & -(uint64_t)BLOCK_SIZE;
			if (!interpreter_read(heap->walk, base, block, sizeof(block)))
				break;
		}

		const uint64_t *words = &block[(header - base) / sizeof(uint64_t)];
		uint64_t object = may_be_pointer(words[0]) && may_be_pointer(words[1])
					  ? code_starting_at(heap, start)
					  : 0;

		if (object)
			return classify(heap, object, start, ip);
	}
	return (struct v8_code){0};
}

uint64_t v8_code_datum(const struct v8_heap *heap, const struct v8_code *code, int64_t index)
{
	return v8_element(heap, v8_field(heap, code->object, heap->layout->at.code_deoptimization),
			  index);
}

/* The baseline compiler translates each bytecode in one way, whatever the program has done. */
void v8_prove_baseline(const struct v8_heap *heap, const struct v8_code *code, uint64_t shared)
{
	if (v8_prove(heap, shared, V8_SHARED_DATA) != code->object) {
		interpreter_unprovable(heap->walk);
		return;
	}
	v8_prove(heap, code->object, V8_CODE_START);
	v8_prove(heap, code->object, heap->layout->at.code_size);
}

/*
 * The header of freed code may stay in memory, and point to what is unmapped. So the proof repeats
 * the search: if no header has come between this one and `ip`, it is that of code that is running.
 * Then the number of the compilation tells it from any other code that was put in the same place.
 */
void v8_prove_optimized(const struct v8_heap *heap, const struct v8_code *code, uint64_t ip)
{
	const struct v8_offsets *at = &heap->layout->at;

	for (uint64_t start = (ip - 1) & -(uint64_t)CODE_ALIGNMENT;
	     start >= code->start && interpreter_is_proving(heap->walk); start -= CODE_ALIGNMENT)
		interpreter_word(heap->walk, v8_address(stream_before(heap, start), 0), NULL);

	uint64_t object = v8_prove(heap, stream_before(heap, code->start), V8_STREAM_CODE);
	uint64_t data = v8_prove(heap, object, at->code_deoptimization);

	if (at->optimization_id < v8_integer(v8_prove(heap, data, V8_ARRAY_LENGTH)))
		v8_prove(heap, data, V8_ARRAY_DATA + at->optimization_id * sizeof(uint64_t));
	else
		interpreter_unprovable(heap->walk);
}
