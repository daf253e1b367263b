#include "cli/report_live.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/color.h"
#include "base/error.h"
#include "cli/format.h"
#include "cli/setters.h"
#include "report/live/live.h"
#include "report/live/screen.h"

#define TERMINAL "/dev/tty"

static enum live_source source_of(const struct options *options)
{
	if (options->capture.attach.count)
		return LIVE_ATTACHED;
	if (options->after_dashes)
		return LIVE_COMMAND;
	return options->read.follow ? LIVE_GROWING : LIVE_SAVED;
}

/* Whether `fd` is the controlling terminal, and we are in its foreground. */
static bool is_our_terminal(int fd)
{
	return tcgetpgrp(fd) == getpgrp();
}

static int check_streams(void)
{
	static const char *const names[] = {"input", "output", "error"};

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (is_our_terminal(fd))
			return fail(
				"--live needs the terminal, which is the command's standard %s; "
				"add </dev/null >log 2>&1, or start the command in another "
				"terminal and use -p",
				names[fd]);
	return 0;
}

static bool names_a_report(const struct options *options)
{
	for (size_t i = 0; i < options->outputs.count; i++) {
		enum format format = format_of_output(options->outputs.items[i]);

		if (format == FORMAT_TEXT || format == FORMAT_JSON)
			return true;
	}
	return false;
}

static int without_terminal(struct options *options)
{
	options->report.live = false;
	options->report.interval = options->report.interval ?: SECOND;
	return 0;
}

int live_view_prepare(struct options *options)
{
	if (!options->report.live)
		return 0;

	/* A command's redirections are ours too, so they do not say where the user looks. */
	bool command = source_of(options) == LIVE_COMMAND;
	AUTO_CLOSE int terminal = open(TERMINAL, O_RDWR | O_CLOEXEC);

	if (terminal < 0 || !is_our_terminal(command ? terminal : STDOUT_FILENO))
		return without_terminal(options);
	if (library_load(&ncurses_library) < 0)
		return -1;
	if (!live_terminal_is_capable(terminal))
		return without_terminal(options);
	if (command && check_streams() < 0)
		return -1;
	if (options->report.interval && !names_a_report(options))
		return fail("--live and --interval would share the terminal; leave one out, or "
			    "give the summaries a file with -o");
	if (command && !options->format && !names_a_report(options))
		string_list_add(&options->outputs, TERMINAL);
	return 0;
}

struct sink *live_view_wire(const struct options *options, struct analysis *analysis,
			    struct sink *next)
{
	if (!options->report.live)
		return next;

	enum color_when when = options->print.color;
	struct live_settings settings = {
		.source = source_of(options),
		.color = when == COLOR_AUTO
				 ? output_takes_color(&(struct output){.is_terminal = true})
				 : when == COLOR_ALWAYS,
	};
	struct sink *sink = live_sink_open(&settings, analysis, next);

	if (!sink)
		next->finish(next);
	return sink;
}
