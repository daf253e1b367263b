/*
 * Bounds-checked reading of untrusted bytes. A read past the end yields zero
 * or NULL and sets `failed` for good, so a parser may check once per record.
 */
#pragma once

#include <string.h>

#include "base/util.h"

struct cursor {
	const uint8_t *next;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	return (struct cursor){.next = data, .left = data ? size : 0};
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->left = 0;
}

static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->next;

	if (!bytes || size > cursor->left) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->next += size;
	cursor->left -= size;
	return bytes;
}

/* An unsigned integer of `width` bytes, at most 8. Every supported machine is little-endian. */
static inline uint64_t cursor_le(struct cursor *cursor, size_t width)
{
	const uint8_t *bytes = cursor_bytes(cursor, width);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, MIN(width, sizeof(value)));
	return value;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
		uint8_t byte = *cursor->next++;

		cursor->left--;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

/* Interleaves signed numbers as 0, -1, 1, -2, so that small ones make short varints. */
static inline uint64_t zigzag(uint64_t value)
{
	return value << 1 ^ -(value >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

/* A NUL-terminated string that lies wholly inside the bytes. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *end = cursor->left ? memchr(cursor->next, 0, cursor->left) : NULL;

	return (const char *)cursor_bytes(cursor,
					  end ? (uint64_t)(end - cursor->next) + 1 : UINT64_MAX);
}

/* Reads the low `width` bytes of `value` as a signed number. */
static inline int64_t sign_extend(uint64_t value, size_t width)
{
	unsigned shift = width && width < 8 ? 64 - 8 * (unsigned)width : 0;

	return (int64_t)(value << shift) >> shift;
}
