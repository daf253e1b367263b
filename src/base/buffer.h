/* A growing run of bytes. Zero-initialise it; appending cannot fail. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/util.h"

struct buffer {
	char *data; /* not NUL-terminated: see buffer_string() */
	size_t size;
	size_t capacity;
};

#define AUTO_BUFFER CLEANUP(buffer_deinit)

void buffer_deinit(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t more);

/* Returns room for `more` bytes at the end. The caller adds what it used to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (!buffer->data || more > buffer->capacity - buffer->size)
		buffer_grow(buffer, more);
	return buffer->data + buffer->size;
}

static inline void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), data, size);
	buffer->size += size;
}

static inline void buffer_putc(struct buffer *buffer, char byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->size++;
}

static inline void buffer_puts(struct buffer *buffer, const char *string)
{
	buffer_put(buffer, string, strlen(string));
}

void buffer_put_uint(struct buffer *buffer, uint64_t value);
void buffer_put_int(struct buffer *buffer, int64_t value);
/* "0x1f", and "0" for zero. */
void buffer_put_hex(struct buffer *buffer, uint64_t value);
/* Little-endian, `width` bytes. */
void buffer_put_le(struct buffer *buffer, uint64_t value, size_t width);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Appends a whole file, also one of /proc, whose size is not known. Sets errno if it fails. */
bool buffer_read_file(struct buffer *buffer, const char *path);

/* The contents with a NUL after them, valid until the next change. */
char *buffer_string(struct buffer *buffer);
