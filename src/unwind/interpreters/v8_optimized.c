#include "unwind/interpreters/v8_optimized.h"

#include "unwind/interpreters/v8_function.h"

/* Indexes into the deoptimization data: the first, and some from that of the inlining positions. */
enum { TRANSLATIONS = 0, EXITS_START = 1, EXIT_RECORDS = 4 };
enum { RECORD_SIZE = 3, RECORD_TRANSLATION = 1, INLINING_SIZE = 16, MAX_TABLES_SIZE = 4 << 20 };

/* The table follows the instructions. */
static bool find_safepoint(const struct v8_heap *heap, const struct v8_code *code, uint64_t offset,
			   struct v8_safepoint *safepoint)
{
	const struct v8_offsets *at = &heap->layout->at;
	uint64_t table = code->start + v8_raw(heap, code->object, at->code_size, 4);
	size_t size =
		MIN(v8_raw(heap, code->object, at->code_size + 4U, 4), (size_t)MAX_TABLES_SIZE);
	AUTO_FREE void *bytes = xmalloc(size + 1);

	return interpreter_read(heap->walk, table, bytes, size) &&
	       v8_find_safepoint(cursor_over(bytes, size), at->safepoint_count, code->is_maglev,
				 offset, safepoint);
}

/* 0 if it is no function. */
static uint64_t literal_function(const struct v8_heap *heap, const struct v8_code *code,
				 int64_t index)
{
	uint64_t shared =
		v8_element(heap, v8_code_datum(heap, code, heap->layout->at.literals), index);

	if (v8_is(heap, shared, V8_SHARED_WRAPPER))
		shared = v8_field(heap, shared, V8_WRAPPED_SHARED);
	return v8_is(heap, shared, V8_SHARED_FUNCTION_INFO) ? shared : 0;
}

static bool add_call(struct v8_calls *calls, uint64_t shared, int64_t position)
{
	if (!shared || calls->count == ARRAY_SIZE(calls->items))
		return false;
	calls->items[calls->count].shared = shared;
	calls->items[calls->count++].position = position;
	return true;
}

static bool by_translation(const struct v8_heap *heap, const struct v8_code *code, uint64_t exit,
			   struct v8_calls *calls)
{
	const struct v8_offsets *at = &heap->layout->at;
	int64_t record = at->inlining_positions + EXIT_RECORDS + (int64_t)exit * RECORD_SIZE;
	uint64_t start =
		(uint32_t)v8_integer(v8_code_datum(heap, code, record + RECORD_TRANSLATION));
	AUTO_BUFFER struct buffer bytes = {0};
	struct v8_translation translation;

	if (!v8_read_bytes(heap, v8_code_datum(heap, code, TRANSLATIONS), &bytes) ||
	    !v8_read_translation(cursor_over(bytes.data, bytes.size), &at->opcodes, start,
				 &translation))
		return false;
	for (size_t i = translation.count; i-- > 0;) {
		uint64_t shared = literal_function(heap, code, translation.frames[i].literal);

		if (!add_call(calls, shared,
			      v8_bytecode_position(heap, v8_shared_bytecode(heap, shared),
						   translation.frames[i].bytecode_offset)))
			return false;
	}
	return true;
}

/* Each inlined call has a record of the position that it was made from, and of the function. */
static bool by_positions(const struct v8_heap *heap, const struct v8_code *code, uint64_t shared,
			 uint64_t offset, struct v8_calls *calls)
{
	const struct v8_offsets *at = &heap->layout->at;
	struct v8_position position = v8_read_position(
		heap, v8_field(heap, code->object, at->code_positions), (int64_t)offset - 1);
	AUTO_BUFFER struct buffer records = {0};

	v8_read_bytes(heap, v8_code_datum(heap, code, at->inlining_positions), &records);
	while (position.inlining >= 0) {
		struct cursor record = cursor_over(records.data, records.size);

		cursor_bytes(&record, (uint64_t)position.inlining * INLINING_SIZE);

		uint64_t caller = cursor_le(&record, 8);
		int32_t literal = (int32_t)cursor_le(&record, 4);

		if (record.failed ||
		    !add_call(calls, literal == -1 ? shared : literal_function(heap, code, literal),
			      position.offset))
			return false;
		position = v8_unpack_position(caller);
	}
	return add_call(calls, shared, position.offset);
}

/*
 * Translations are exact, but a call from which V8 cannot give the code up has none. TurboFan's
 * table of positions serves then. Maglev's does not: it has wrong lines in loops.
 */
void v8_optimized_calls(const struct v8_heap *heap, const struct v8_code *code, uint64_t shared,
			uint64_t offset, struct v8_calls *calls)
{
	const struct v8_offsets *at = &heap->layout->at;
	uint64_t exits = (uint32_t)v8_integer(
		v8_code_datum(heap, code, at->inlining_positions + EXITS_START));
	struct v8_safepoint safepoint = {.return_offset = offset};
	bool found;

	calls->count = 0;
	if (find_safepoint(heap, code, offset, &safepoint) && at->opcodes.operands)
		found = by_translation(heap, code, safepoint.exit, calls);
	else
		found = !code->is_maglev && safepoint.return_offset < exits &&
			by_positions(heap, code, shared, safepoint.return_offset, calls);
	if (!found || calls->items[calls->count - 1].shared != shared) {
		calls->count = 0;
		add_call(calls, shared, -1);
	}
}
