/* Gives a trace or a log to one of the commands that read them. */
#pragma once

#include <sys/mman.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/parse.h"

enum { MAX_WORDS = 14 };

/* `words` is a command line up to a NULL, with room for the traces. */
static void run_command(char *words[MAX_WORDS], char *trace, size_t copies)
{
	CLEANUP(options_deinit) struct options options;
	int count = 0;

	while (words[count])
		count++;
	while (copies--)
		words[count++] = trace;
	if (options_parse(&options, count, words) < 0)
		abort();

	int status = options.command == COMMAND_REPORT	  ? command_report(&options)
		     : options.command == COMMAND_COMPARE ? command_compare(&options)
							  : command_replay(&options);

	/* The command line is wrong, and nothing has been read. */
	if (status == STATUS_USAGE)
		abort();
}

/* The size picks the command, so that each input is quick and always goes the same way. */
static void read_somehow(const uint8_t *data, size_t size)
{
	static char *const lines[][MAX_WORDS] = {
		{"", "replay", "-o/dev/null"},
		{"", "replay", "-o/dev/null", "-k", "-v", "-yy", "-ttt", "-T", "-s999",
		 "--read=all"},
		{"", "replay", "-o/dev/null", "-C", "-tt", "-r", "-xx", "--color=always"},
		{"", "replay", "-o/dev/null", "--json", "-v"},
		{"", "replay", "-o/dev/null", "--format=strace", "-k", "-yy"},
		{"", "replay", "-o/dev/null", "--format=csv"},
		{"", "replay", "-o/dev/null", "--format=folded", "--weight=time"},
		{"", "replay", "-o/dev/null", "--format=perfetto"},
		{"", "replay", "-o/dev/null", "--format=fio", "--scratch=scratch"},
		{"", "replay", "-o/dev/null", "--format=binary", "-P/usr", "--since=1ms"},
		{"", "replay", "-o/dev/null", "--format=binary", "--redact"},
		{"", "replay", "-oout.db"},
		{"", "replay", "--info"},
		{"", "report", "-o/dev/null"},
		{"", "report", "-o/dev/null", "--format=json", "--by=site"},
		{"", "report", "-o/dev/null", "--format=html"},
		{"", "report", "-o/dev/null", "--by=peer"},
		{"", "report", "-o/dev/null", "--processes"},
		{"", "report", "-o/dev/null", "--files"},
		{"", "compare"},
	};
	char *words[MAX_WORDS];
	AUTO_CLOSE int fd = memfd_create("input", 0);
	AUTO_FREE char *name = xasprintf("/dev/fd/%d", fd);

	if (write_all(fd, data, size) < 0)
		abort();
	memcpy(words, lines[size % ARRAY_SIZE(lines)], sizeof(words));
	run_command(words, name,
		    strcmp(words[1], "compare") == 0 ? 2 : 1 + size / ARRAY_SIZE(lines) % 2);
}
