#include "print/prefix.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"

enum { PID_WIDTH = 5, NUMBER_WIDTH = 4 };

static void put_clock(struct printer *printer, int64_t time)
{
	const uint64_t day = 24 * 60 * 60;
	const struct run *run = printer->event->run;
	uint64_t wall = (uint64_t)run->start + (uint64_t)time - (uint64_t)run->shift;
	uint64_t second = (wall / SECOND + day + (uint64_t)run->utc_offset) % day;
	enum precision precision = printer->options->time_precision;

	if (printer->options->time_level > 2) {
		put_seconds(printer, (int64_t)wall, 0, precision);
		return;
	}
	put_padded(printer, second / 3600, 10, 2, '0');
	put(printer, ":");
	put_padded(printer, second / 60 % 60, 10, 2, '0');
	put(printer, ":");
	put_padded(printer, second % 60, 10, 2, '0');
	if (printer->options->time_level == 2 || precision != PRECISION_USUAL)
		put_fraction(printer, wall, precision);
}

static void put_times(struct line_prefix *prefix, struct printer *printer, int64_t time)
{
	const struct print_options *options = printer->options;

	if (options->time_level) {
		put_clock(printer, time);
		put(printer, options->relative_time ? " (+" : " ");
	}
	if (options->relative_time) {
		uint64_t passed = (uint64_t)time - (uint64_t)prefix->last_time;

		put_seconds(printer, prefix->has_last_time ? (int64_t)passed : 0, 6,
			    options->relative_precision);
		put(printer, options->time_level ? ") " : " ");
		prefix->has_last_time = true;
		prefix->last_time = time;
	}
}

static void put_host(struct printer *printer, const struct run *run)
{
	const char *host = run->host ? run->host : "?";

	put(printer, "[");
	escape_terminal(printer->out, host, strlen(host));
	if (run->rank != NONE) {
		put(printer, " rank ");
		buffer_put_int(printer->out, run->rank);
	}
	put(printer, "] ");
}

/* strace shows no pid while it has only one task, unless it follows forks into a file. */
static bool shows_pid(const struct line_prefix *prefix, const struct printer *printer)
{
	const struct print_options *options = printer->options;
	const struct event *event = printer->event;

	if (!event->tid || options->all_pids || options->no_pids)
		return event->tid && options->all_pids;
	if (!options->as_strace || event->run->merged)
		return prefix->several_tasks || event->run->merged;
	if (options->to_file && strace_follows(options, event))
		return true;
	return HASH_COUNT(prefix->tasks.table) +
		       !seen_task(&prefix->tasks, event->run, event->tid) >
	       1;
}

static void put_thread(const struct line_prefix *prefix, struct printer *printer)
{
	const struct event *event = printer->event;
	const struct seen_task *task = seen_task(&prefix->tasks, event->run, event->tid);
	/* An exec's line has the name that the task had when it made the call. */
	bool is_exec = event_is_call(event) && event->call.row->action == DOES_EXEC;
	const struct text *comm = task && (is_exec || !event->comm) ? task->comm : event->comm;

	if (!printer->options->as_strace || !printer->options->to_file) {
		put(printer, "[pid ");
		put_padded(printer, (uint32_t)event->tid, 10, PID_WIDTH, ' ');
		put_comm(printer, comm);
		put(printer, "] ");
		return;
	}
	buffer_printf(printer->out, "%-*d", printer->tasks && comm ? 0 : PID_WIDTH, event->tid);
	put_comm(printer, comm);
	put(printer, " ");
}

/* On other lines strace repeats the task's last call, which need not be one that is traced. */
static void put_number(const struct line_prefix *prefix, struct printer *printer)
{
	const struct event *event = printer->event;
	const struct seen_task *task = seen_task(&prefix->tasks, event->run, event->tid);
	int number = task ? task->exit_number : NONE;

	if (event_is_call(event))
		number = event->call.async || event->call.row->id == CALL_FOREIGN
				 ? NONE
				 : call_number(event->call.row, event->call.arch);
	put(printer, "[");
	if (number < 0)
		put(printer, "????");
	else
		put_padded(printer, (unsigned)number, 10, NUMBER_WIDTH, ' ');
	put(printer, "] ");
}

static void put_instruction_pointer(struct printer *printer)
{
	const struct event *event = printer->event;
	uint64_t ip = event_is_call(event) ? event->call.ip : 0;
	int digits =
		2 * (int)arch_word_size(event_is_call(event) ? event->call.arch : event->run->arch);

	if (ip)
		buffer_printf(printer->out, "[%0*" PRIx64 "] ", digits, ip);
	else
		buffer_printf(printer->out, "[%.*s] ", digits, "????????????????");
}

void put_prefix(struct line_prefix *prefix, struct printer *printer, int64_t time)
{
	if (printer->event->run->merged)
		put_host(printer, printer->event->run);
	if (shows_pid(prefix, printer))
		put_thread(prefix, printer);
	put_times(prefix, printer, time);
	if (printer->options->numbers)
		put_number(prefix, printer);
	if (printer->options->ips)
		put_instruction_pointer(printer);
}
