/*
 * Reads V8's objects. A value is a pointer to an object plus one, or a small integer in the upper
 * half of the word. Whatever cannot be read is 0, which is no object: so a chain of reads needs
 * one check, of the type at its end.
 */
#pragma once

#include "base/buffer.h"
#include "unwind/interpreters/v8_layout.h"

struct v8_heap {
	struct interpreter_walk *walk;
	const struct v8_layout *layout;
};

static inline bool v8_is_object(uint64_t value)
{
	return (value & 3) == 1;
}

static inline bool v8_is_integer(uint64_t value)
{
	return (uint32_t)value == 0;
}

static inline int32_t v8_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

static inline uint64_t v8_address(uint64_t object, uint64_t offset)
{
	return object - 1 + offset;
}

/* `width` bytes that are not a value. */
uint64_t v8_raw(const struct v8_heap *heap, uint64_t object, uint64_t offset, size_t width);
/* The value in a word of memory. Of an object that is being moved, it is the new copy. */
uint64_t v8_value_at(const struct v8_heap *heap, uint64_t address);
uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint64_t offset);
/* An element of an array, also one that is held weakly. */
uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index);

/* UINT16_MAX if the value is no object. */
uint32_t v8_instance_type(const struct v8_heap *heap, uint64_t value);
bool v8_is(const struct v8_heap *heap, uint64_t value, enum v8_type type);
bool v8_is_string(const struct v8_heap *heap, uint64_t value);

/* Appends the contents of a byte array or a bytecode array. */
bool v8_read_bytes(const struct v8_heap *heap, uint64_t array, struct buffer *bytes);

/* Adds a field to the proof, and returns it. The object must be proved to be live. */
uint64_t v8_prove(const struct v8_heap *heap, uint64_t object, uint64_t offset);
