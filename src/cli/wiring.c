#include "cli/wiring.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/error.h"
#include "redact/redact.h"

struct sink *wire_filter(const struct options *options, struct sink *next)
{
	if (options->redact.level || options->redact.drops_stacks)
		next = redact_sink_new(&options->redact, next);
	return filter_sink_new(&options->filter, next);
}

static int put_host(struct buffer *out)
{
	struct utsname system;

	if (uname(&system) < 0)
		return fail("cannot find the host name for %%h: %m; write the name out");
	for (const char *next = system.nodename; *next; next++)
		buffer_putc(out, *next == '/' ? '_' : *next);
	return 0;
}

char *wire_expand_name(const char *name)
{
	AUTO_BUFFER struct buffer out = {0};

	/* A command has the shell's expansions, and its own uses for %. */
	if (name[0] == '|')
		return xstrdup(name);
	for (const char *next = name; *next; next++) {
		if (*next != '%' || !next[1] || !strchr("hpr%", next[1])) {
			buffer_putc(&out, *next);
			continue;
		}
		next++;
		if (*next == 'h' && put_host(&out) < 0)
			return NULL;
		if (*next == 'p')
			buffer_put_int(&out, getpid());
		if (*next == 'r')
			buffer_put_int(&out, MAX(capture_rank(), 0));
		if (*next == '%')
			buffer_putc(&out, '%');
	}
	return xstrdup(buffer_string(&out));
}
