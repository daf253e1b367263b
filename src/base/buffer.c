#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t more)
{
	if (more > SIZE_MAX / 4 - buffer->size)
		out_of_memory();
	buffer->capacity = MAX(MAX(buffer->size + more, buffer->capacity * 2), (size_t)128);
	buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
}

static inline void put_digits(struct buffer *buffer, uint64_t value, unsigned base)
{
	char digits[20];
	size_t start = sizeof(digits);

	do {
		digits[--start] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	buffer_put(buffer, digits + start, sizeof(digits) - start);
}

void buffer_put_uint(struct buffer *buffer, uint64_t value)
{
	put_digits(buffer, value, 10);
}

void buffer_put_int(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_putc(buffer, '-');
	put_digits(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

void buffer_put_hex(struct buffer *buffer, uint64_t value)
{
	if (value)
		buffer_puts(buffer, "0x");
	put_digits(buffer, value, 16);
}

void buffer_put_le(struct buffer *buffer, uint64_t value, size_t width)
{
	for (size_t i = 0; i < width; i++, value >>= 8)
		buffer_putc(buffer, (char)value);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	int saved = errno;

	for (size_t room = 128;;) {
		char *end = buffer_reserve(buffer, room);
		va_list copy;

		errno = saved; /* for %m */
		va_copy(copy, arguments);
		int length = vsnprintf(end, room, format, copy);
		va_end(copy);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

bool buffer_read_file(struct buffer *buffer, const char *path)
{
	enum { CHUNK = 4096 }; /* most files of /proc give a page at a time */
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	while (fd >= 0) {
		ssize_t size = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(buffer, CHUNK), CHUNK));

		if (size <= 0)
			return size == 0;
		buffer->size += (size_t)size;
	}
	return false;
}

char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}
