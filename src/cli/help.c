#include "cli/help.h"

#include <stdio.h>

#include "cli/option_table.h"

enum { FLAG_WIDTH = 21 };

static const char *const introductions[COMMAND_COUNT] = {
	[COMMAND_TRACE] =
		"Examples:\n"
		"  iotrace ls                        show each I/O call of a command\n"
		"  iotrace report -- ./app           which file, which line, what to fix\n"
		"  iotrace -f -Z -e %file ./app      the paths that it failed to find or open\n"
		"  iotrace -k -P app.log -p 4242     which code in a process uses this file\n"
		"  iotrace -f -o app.bin ./app       record, for replay, report and compare\n"
		"\n"
		"Usage: iotrace [OPTIONS] [--] COMMAND [ARG...]\n"
		"       iotrace [OPTIONS] -p PID|NAME\n"
		"       iotrace replay|report|compare --help\n",
	[COMMAND_REPLAY] =
		"Examples:\n"
		"  iotrace replay -tt -T app.bin              print a saved trace\n"
		"  iotrace replay --slower-than 10ms app.bin  only its slow calls\n"
		"  iotrace replay -o app.sqlite app.bin       convert it\n"
		"  iotrace replay --info app.bin              what it is, and whether it is whole\n"
		"  iotrace replay --execute scratch app.bin   do its I/O again, inside scratch\n"
		"\n"
		"Usage: iotrace replay [OPTIONS] TRACE...    (a file, a directory or -)\n",
	[COMMAND_REPORT] =
		"Examples:\n"
		"  iotrace report -- ./app                   where its I/O went, and what to fix\n"
		"  iotrace report -p 4242 --duration 10s     the same for a running process\n"
		"  iotrace report --by site app.bin          by line of code, from a saved trace\n"
		"  iotrace report -o report.html app.bin     a page with charts\n"
		"\n"
		"Usage: iotrace report [OPTIONS] TRACE...\n"
		"       iotrace report [OPTIONS] -- COMMAND [ARG...]\n"
		"       iotrace report [OPTIONS] -p PID|NAME\n",
	[COMMAND_COMPARE] =
		"Examples:\n"
		"  iotrace compare old.bin new.bin                         what changed\n"
		"  iotrace compare --fail-above calls=10% old.bin new.bin  fail on a regression\n"
		"\n"
		"Usage: iotrace compare [OPTIONS] BEFORE AFTER\n",
};

/* The letter alone where there is one: the manual has strace's long names. */
static void print_row(const struct option_row *row)
{
	bool by_letter = row->letter && !(row->name && strcmp(row->name, "help") == 0) &&
			 !(row->name && strcmp(row->name, "version") == 0);
	int width = by_letter ? printf("  -%c", row->letter) : printf("  --%s", row->name);

	if (option_needs_value(row))
		width += printf(" %s", row->value);
	printf("%*s%s\n", MAX(FLAG_WIDTH + 2 - width, 1), "", row->help);
}

void print_help(enum command command)
{
	const char *heading = NULL;

	puts(introductions[command]);
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count;
	     row++) {
		if (row->heading)
			heading = row->heading;
		if (!row->help || !option_is_for(row, command))
			continue;
		if (heading)
			printf("%s:\n", TAKE(heading));
		print_row(row);
	}
	printf("\nThe manual: man iotrace%s%s\n", command == COMMAND_TRACE ? "" : "-",
	       command_word(command));
}
