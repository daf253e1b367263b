#include "base/util.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/status.h"

void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

_Noreturn void out_of_memory(void)
{
	fputs("iotrace: out of memory: raise the limit (ulimit -v) or narrow the trace\n", stderr);
	_exit(STATUS_TRACER_FAILED);
}

static void *checked(void *pointer)
{
	if (!pointer)
		out_of_memory();
	return pointer;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *pointer, size_t count, size_t size)
{
	return checked(reallocarray(pointer, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *string)
{
	return checked(strdup(string));
}

char *xstrndup(const char *string, size_t length)
{
	return checked(strndup(string, length));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	int length = vasprintf(&string, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : string);
}

void *grow_array(void *array, size_t *capacity, size_t count, size_t size)
{
	if (array && count <= *capacity)
		return array;

	size_t old = array ? *capacity : 0;
	size_t grown = MAX(MAX(count, old * 2), (size_t)4);
	char *bytes = xreallocarray(array, grown, size);

	memset(bytes + old * size, 0, (grown - old) * size);
	*capacity = grown;
	return bytes;
}
