#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"

void notice(const char *format, ...)
{
	int saved = errno;
	AUTO_BUFFER struct buffer message = {0};
	AUTO_BUFFER struct buffer line = {0};
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);

	buffer_puts(&line, "iotrace: ");
	escape_terminal(&line, message.data, message.size);
	buffer_putc(&line, '\n');
	fwrite(line.data, 1, line.size, stderr);
	errno = saved;
}
