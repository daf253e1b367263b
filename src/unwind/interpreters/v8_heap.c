#include "unwind/interpreters/v8_heap.h"

enum { WEAK_BIT = 2, FIRST_NONSTRING_TYPE = 128, MAX_ARRAY_BYTES = 64 << 20 };

static uint64_t read_word(const struct v8_heap *heap, uint64_t address, size_t width)
{
	uint64_t word;

	return interpreter_integer(heap->walk, address, width, &word) ? word : 0;
}

uint64_t v8_raw(const struct v8_heap *heap, uint64_t object, uint64_t offset, size_t width)
{
	return v8_is_object(object) ? read_word(heap, v8_address(object, offset), width) : 0;
}

/*
 * The garbage collector makes system calls too. Until it has updated the pointers to an object
 * that it moved, the old copy starts with the plain address of the new one, in place of its map.
 */
static uint64_t follow_move(const struct v8_heap *heap, uint64_t value)
{
	uint64_t map = v8_raw(heap, value, 0, sizeof(map));

	return map && map % sizeof(map) == 0 ? map + 1 : value;
}

uint64_t v8_value_at(const struct v8_heap *heap, uint64_t address)
{
	return follow_move(heap, read_word(heap, address, sizeof(uint64_t)));
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return v8_is_object(object) ? v8_value_at(heap, v8_address(object, offset)) : 0;
}

uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index)
{
	if (index < 0 || index >= v8_integer(v8_field(heap, array, V8_ARRAY_LENGTH)))
		return 0;

	uint64_t value = v8_field(heap, array, V8_ARRAY_DATA + (uint64_t)index * sizeof(value));

	return value & WEAK_BIT ? follow_move(heap, value - WEAK_BIT) : value;
}

uint32_t v8_instance_type(const struct v8_heap *heap, uint64_t value)
{
	uint64_t map = v8_raw(heap, value, 0, sizeof(map));
	uint64_t type;

	if (!v8_is_object(map) ||
	    !interpreter_integer(heap->walk, v8_address(map, V8_MAP_INSTANCE_TYPE), 2, &type))
		return UINT16_MAX;
	return (uint32_t)type;
}

bool v8_is(const struct v8_heap *heap, uint64_t value, enum v8_type type)
{
	return v8_instance_type(heap, value) == heap->layout->types[type];
}

bool v8_is_string(const struct v8_heap *heap, uint64_t value)
{
	return v8_instance_type(heap, value) < FIRST_NONSTRING_TYPE;
}

bool v8_read_bytes(const struct v8_heap *heap, uint64_t array, struct buffer *bytes)
{
	uint64_t length = v8_field(heap, array, V8_ARRAY_LENGTH);
	size_t size = (uint32_t)v8_integer(length);
	uint64_t data = V8_ARRAY_DATA;

	if (v8_is(heap, array, V8_BYTECODE_ARRAY))
		data = heap->layout->at.bytecode_data;
	else if (!v8_is(heap, array, V8_BYTE_ARRAY) && !v8_is(heap, array, V8_TRUSTED_BYTE_ARRAY))
		return false;
	if (!v8_is_integer(length) || !size || size > MAX_ARRAY_BYTES ||
	    !interpreter_read(heap->walk, v8_address(array, data), buffer_reserve(bytes, size),
			      size))
		return false;
	bytes->size += size;
	return true;
}

uint64_t v8_prove(const struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	uint64_t value = 0;

	/* What a moved object points to is no longer kept alive by it. */
	if (!v8_is_object(object) || follow_move(heap, object) != object ||
	    !interpreter_word(heap->walk, v8_address(object, offset), &value))
		interpreter_unprovable(heap->walk);
	return value;
}
