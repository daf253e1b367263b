/* What archives that were compiled for glibc call, and musl lacks. */
#include <stdarg.h>
#include <stdio.h>

int checked_fprintf(FILE *file, int flag, const char *format, ...) __asm__("__fprintf_chk");
int checked_sprintf(char *out, int flag, size_t room, const char *format,
		    ...) __asm__("__sprintf_chk");
int checked_snprintf(char *out, size_t size, int flag, size_t room, const char *format,
		     ...) __asm__("__snprintf_chk");

#define FORWARD(call)                                                                              \
	va_list arguments;                                                                         \
	va_start(arguments, format);                                                               \
	int length = call;                                                                         \
	va_end(arguments);                                                                         \
	return length

int checked_fprintf(FILE *file, int flag, const char *format, ...)
{
	FORWARD(vfprintf(file, format, arguments));
}

int checked_sprintf(char *out, int flag, size_t room, const char *format, ...)
{
	FORWARD(vsnprintf(out, room, format, arguments));
}

int checked_snprintf(char *out, size_t size, int flag, size_t room, const char *format, ...)
{
	FORWARD(vsnprintf(out, size, format, arguments));
}
