#include "unwind/interpreters/v8_function.h"

#include "unwind/interpreters/v8_string.h"

enum {
	FUNCTION_TYPES = 32, /* constructors have types of their own, after that of functions */
	SCOPE_TYPE_MASK = 15,
	MAX_LISTED_LOCALS = 74, /* the names of more are in a hash table */
};

uint64_t v8_function_shared(const struct v8_heap *heap, uint64_t function)
{
	if (v8_instance_type(heap, function) - heap->layout->types[V8_FUNCTION] >= FUNCTION_TYPES)
		return 0;

	uint64_t shared = v8_field(heap, function, heap->layout->at.function_shared);

	return v8_is(heap, shared, V8_SHARED_FUNCTION_INFO) ? shared : 0;
}

uint64_t v8_shared_script(const struct v8_heap *heap, uint64_t shared)
{
	uint64_t script = v8_field(heap, shared, heap->layout->at.shared_script);

	if (v8_is(heap, script, V8_DEBUG_INFO))
		script = v8_field(heap, script, V8_DEBUG_INFO_SCRIPT);
	return v8_is(heap, script, V8_SCRIPT) ? script : 0;
}

uint32_t v8_shared_number(const struct v8_heap *heap, uint64_t shared)
{
	return (uint32_t)v8_raw(heap, shared, heap->layout->at.shared_flags + 4U, 4);
}

/*
 * A compiled function has its names in its scope, after the names and the properties of its
 * captured variables: its own name, a slot number, and the name that V8 inferred for it.
 */
static struct text *name_in_scope(const struct v8_heap *heap, uint64_t scope)
{
	const struct v8_offsets *at = &heap->layout->at;
	uint64_t flags =
		v8_raw(heap, scope, V8_SCOPE_FLAGS, sizeof(flags)) >> at->scope_flags_shift;
	uint64_t locals = (uint32_t)v8_integer(v8_field(heap, scope, V8_SCOPE_LOCAL_COUNT));
	uint64_t words = locals + (locals > MAX_LISTED_LOCALS ? 1 : locals);
	uint64_t offset = at->scope_locals + words * sizeof(uint64_t);

	if ((flags & SCOPE_TYPE_MASK) != at->function_scope)
		return NULL;

	struct text *name = v8_string_text(heap, v8_field(heap, scope, offset));

	return name ? name
		    : v8_string_text(heap, v8_field(heap, scope, offset + 2 * sizeof(uint64_t)));
}

struct text *v8_shared_name(const struct v8_heap *heap, uint64_t shared)
{
	uint64_t holder = v8_field(heap, shared, heap->layout->at.shared_name);
	struct text *name = v8_is(heap, holder, V8_SCOPE_INFO) ? name_in_scope(heap, holder)
							       : v8_string_text(heap, holder);

	return name ? name : text_new("(anonymous)", strlen("(anonymous)"));
}

uint64_t v8_shared_bytecode(const struct v8_heap *heap, uint64_t shared)
{
	uint64_t data = v8_field(heap, shared, V8_SHARED_DATA);

	/* Baseline code keeps it where optimised code has its deoptimization data. */
	if (v8_is(heap, data, V8_CODE))
		data = v8_field(heap, data, heap->layout->at.code_deoptimization);
	if (v8_is(heap, data, V8_INTERPRETER_DATA))
		data = v8_field(heap, data, V8_INTERPRETER_DATA_BYTECODE);
	return v8_is(heap, data, V8_BYTECODE_ARRAY) ? data : 0;
}

struct v8_position v8_read_position(const struct v8_heap *heap, uint64_t table, int64_t offset)
{
	AUTO_BUFFER struct buffer bytes = {0};
	struct v8_position position;

	if (v8_read_bytes(heap, table, &bytes) &&
	    v8_find_position(cursor_over(bytes.data, bytes.size),
			     heap->layout->at.position_flag_bits, offset, &position))
		return position;
	return (struct v8_position){-1, -1};
}

int64_t v8_bytecode_position(const struct v8_heap *heap, uint64_t bytecode, int64_t offset)
{
	uint64_t table = v8_field(heap, bytecode, heap->layout->at.bytecode_positions);

	return v8_read_position(heap, table, offset).offset;
}

/* Each of these objects keeps the next alive, and the frame keeps the first. */
uint64_t v8_prove_function(const struct v8_heap *heap, uint64_t fp)
{
	const struct v8_offsets *at = &heap->layout->at;
	uint64_t function = 0;

	interpreter_stack_word(heap->walk, fp + V8_FRAME_FUNCTION, &function);

	uint64_t shared = v8_prove(heap, function, at->function_shared);

	/* A built-in function is made with its isolate, and no other takes its place. */
	if (!v8_shared_script(heap, shared))
		return shared;

	uint64_t script = v8_prove(heap, shared, at->shared_script);

	if (v8_is(heap, script, V8_DEBUG_INFO))
		script = v8_prove(heap, script, V8_DEBUG_INFO_SCRIPT);
	v8_prove(heap, script, V8_SCRIPT_ID);
	v8_prove(heap, shared, at->shared_flags);
	return shared;
}
