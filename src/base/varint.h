/* Writes the variable-length integers that cursor_varint() reads. */
#pragma once

#include "base/buffer.h"

static inline void number_put(struct buffer *out, uint64_t value)
{
	char *start = buffer_reserve(out, 10);
	char *next = start;

	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	out->size += (size_t)(next - start);
}
