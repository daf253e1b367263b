/* The text sink: each event's prefix, and the lines that are not calls. */
#include <signal.h>

#include "base/clock.h"
#include "base/color.h"
#include "base/escape.h"
#include "base/hash.h"
#include "event/site.h"
#include "print/lines.h"

/* A signal handler may block in a call of its own while the first one waits to be restarted. */
enum { MAX_NESTED_CALLS = 4 };

/* A thread's calls that were shown as unfinished, by their entry times. */
struct unfinished {
	uint64_t key;
	int64_t entries[MAX_NESTED_CALLS];
	size_t count;
	UT_hash_handle hh;
};

struct text_sink {
	struct lines lines; /* first, so that it frees the whole */
	struct unfinished *unfinished;
	bool colored;
	bool several_tasks;
	bool has_last_time;
	int64_t last_time;
};

static uint64_t thread_key(const struct event *event)
{
	return (uint64_t)event->run->index << 32 | (uint32_t)event->tid;
}

static struct unfinished *find_thread(struct text_sink *text, const struct event *event)
{
	uint64_t key = thread_key(event);
	struct unfinished *thread;

	HASH_FIND(hh, text->unfinished, &key, sizeof(key), thread);
	return thread;
}

static void forget_thread(struct text_sink *text, struct unfinished *thread)
{
	if (thread) {
		HASH_DEL(text->unfinished, thread);
		free(thread);
	}
}

/* Whether the call was shown as unfinished. It is then forgotten, with any nested in it. */
static bool take_unfinished(struct text_sink *text, const struct event *event)
{
	struct unfinished *thread = event->call.async ? NULL : find_thread(text, event);

	for (size_t i = 0; thread && i < thread->count; i++) {
		if (thread->entries[i] != event->ts)
			continue;
		thread->count = i;
		if (!i)
			forget_thread(text, thread);
		return true;
	}
	return false;
}

/* False if the call has been shown as unfinished already. */
static bool add_unfinished(struct text_sink *text, const struct event *event)
{
	struct unfinished *thread = find_thread(text, event);

	if (event->call.async)
		return true;
	if (!thread) {
		thread = NEW(struct unfinished);
		thread->key = thread_key(event);
		HASH_ADD(hh, text->unfinished, key, sizeof(thread->key), thread);
	}
	for (size_t i = 0; i < thread->count; i++)
		if (thread->entries[i] == event->ts)
			return false;
	/* A filter dropped the end of the oldest. */
	if (thread->count == MAX_NESTED_CALLS)
		memmove(thread->entries, thread->entries + 1, --thread->count * sizeof(int64_t));
	thread->entries[thread->count++] = event->ts;
	return true;
}

static void put_clock(struct printer *printer, int64_t time)
{
	const uint64_t day = 24 * 60 * 60;
	const struct run *run = printer->event->run;
	uint64_t wall = (uint64_t)run->start + (uint64_t)time - (uint64_t)run->shift;
	uint64_t second = (wall / SECOND + day + (uint64_t)run->utc_offset) % day;

	if (printer->options->time_level > 2) {
		put_seconds(printer, (int64_t)wall, 0);
		return;
	}
	put_padded(printer, second / 3600, 10, 2, '0');
	put(printer, ":");
	put_padded(printer, second / 60 % 60, 10, 2, '0');
	put(printer, ":");
	put_padded(printer, second % 60, 10, 2, '0');
	if (printer->options->time_level == 2) {
		put(printer, ".");
		put_padded(printer, wall % SECOND / MICROSECOND, 10, 6, '0');
	}
}

static void put_times(struct text_sink *text, struct printer *printer, int64_t time)
{
	const struct print_options *options = printer->options;

	if (options->time_level) {
		put_clock(printer, time);
		put(printer, options->relative_time ? " (+" : " ");
	}
	if (options->relative_time) {
		uint64_t passed = (uint64_t)time - (uint64_t)text->last_time;

		put_seconds(printer, text->has_last_time ? (int64_t)passed : 0, 6);
		put(printer, options->time_level ? ") " : " ");
		text->has_last_time = true;
		text->last_time = time;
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

static void put_prefix(struct text_sink *text, struct printer *printer, int64_t time)
{
	const struct event *event = printer->event;

	if (event->run->merged)
		put_host(printer, event->run);
	if ((text->several_tasks || event->run->merged) && event->tid &&
	    !printer->options->no_pids) {
		put(printer, "[pid ");
		put_padded(printer, (uint32_t)event->tid, 10, 5, ' ');
		put(printer, "] ");
	}
	put_times(text, printer, time);
}

static void put_native_place(struct printer *printer, const struct frame *frame)
{
	if (frame->module)
		put_plain(printer, frame->module);
	else
		put(printer, frame->flags & FRAME_JIT ? "[jit]" : "[unknown]");
	put(printer, "(");
	put_plain(printer, frame->func);
	if (frame->func && !(frame->flags & FRAME_INLINED)) {
		put(printer, "+0x");
		put_padded(printer, frame->func_offset, 16, 0, '0');
	}
	put(printer, ") [0x");
	put_padded(printer, frame->addr, 16, 0, '0');
	put(printer, "]");
}

static void put_frame(struct printer *printer, const struct frame *frame)
{
	put(printer, " > ");
	if (frame->lang) {
		put(printer, "[");
		put(printer, language_name(frame->lang));
		put(printer, "](");
		put_plain(printer, frame->func);
		put(printer, ")");
	} else {
		put_native_place(printer, frame);
	}
	if (frame->file)
		put(printer, " ");
	put_plain(printer, frame->file);
	if (frame->file && frame->line) {
		put(printer, ":");
		buffer_put_uint(printer->out, frame->line);
	}
	if (frame->flags & FRAME_INLINED)
		put(printer, " (inlined)");
}

static void put_stack(struct printer *printer, const struct late_names *names)
{
	const struct stack *stack = printer->event->stack;
	const struct frame *site = late_names_site(names, stack);

	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = late_names_resolve(names, &stack->frames[i]);

		/* The program's own frame stands out. */
		put_color(printer, site && frame == site ? COLOR_CALL : COLOR_FAINT);
		put_frame(printer, frame);
		put_color(printer, COLOR_OFF);
		put(printer, "\n");
	}
	if (stack->truncated)
		put(printer, " > ... (truncated)\n");
}

static void put_exit(struct printer *printer, const struct exit_event *exit)
{
	if (exit->signal) {
		put(printer, "killed by ");
		put_signal(printer, exit->signal);
		put(printer, exit->core_dumped ? " (core dumped)" : "");
	} else {
		put(printer, "exited with ");
		buffer_put_int(printer->out, exit->status);
	}
}

static void put_gap(struct printer *printer, const struct gap_event *gap)
{
	put(printer, "gap: ");
	if (gap->reason)
		escape_terminal(printer->out, gap->reason, strlen(gap->reason));
	if (gap->count != NONE) {
		put(printer, " [count ");
		buffer_put_int(printer->out, gap->count);
		put(printer, "]");
	}
	if (gap->dur != NONE) {
		put(printer, " <");
		put_seconds(printer, gap->dur, 0);
		put(printer, ">");
	}
}

static void put_note(struct printer *printer, const struct event *event)
{
	bool ends_task = event->type == EVENT_EXIT || event->type == EVENT_EXEC;

	put_color(printer, COLOR_NOTE);
	put(printer, ends_task ? "+++ " : "--- ");
	if (event->type == EVENT_EXIT) {
		put_exit(printer, &event->exit);
	} else if (event->type == EVENT_EXEC) {
		put(printer, "superseded by execve in pid ");
		buffer_put_int(printer->out, event->exec.former_tid);
	} else if (event->type == EVENT_SIGNAL) {
		put(printer, event->signal.stopped ? "stopped by " : "");
		put_signal(printer, event->signal.number);
		if (!event->signal.stopped) {
			put(printer, " ");
			put_siginfo(printer, &event->signal, NULL);
		}
	} else if (event->type == EVENT_PROBE) {
		put(printer, "probe ");
		put_plain(printer, event->probe.provider);
		put(printer, ":");
		put_plain(printer, event->probe.name);
		put(printer, "(");
		put_probe_args(printer);
		put(printer, ")");
	} else {
		put_gap(printer, &event->gap);
	}
	put(printer, ends_task ? " +++" : " ---");
	put_color(printer, COLOR_OFF);
}

/* Updates what the sink remembers, and says whether the event gets a line. */
static bool follow(struct text_sink *text, const struct event *event)
{
	if (event->type == EVENT_SPAWN || (event->tid && event->tid != event->run->pid))
		text->several_tasks = true;
	switch (event->type) {
	case EVENT_CALL:
	case EVENT_SIGNAL:
	case EVENT_PROBE:
	case EVENT_GAP:
		return true;
	case EVENT_PENDING:
		return add_unfinished(text, event);
	case EVENT_EXEC:
		return event->exec.former_tid && event->exec.former_tid != event->tid &&
		       text->lines.options.quiet_level < 3;
	case EVENT_EXIT:
		forget_thread(text, find_thread(text, event));
		return event->exit.signal || text->lines.options.quiet_level < 2;
	default:
		return false;
	}
}

static int text_write(struct sink *sink, const struct event *event)
{
	struct text_sink *text = container_of(sink, struct text_sink, lines.sink);
	struct lines *lines = &text->lines;

	if (lines_begin(lines, event) < 0)
		return -1;
	if (!follow(text, event))
		return 0;

	struct printer printer = printer_for(&lines->output.buffer, event, &lines->options, false);
	size_t line_start = printer.out->size;
	bool resumed =
		event->type == EVENT_CALL && text->unfinished && take_unfinished(text, event);

	printer.colored = text->colored;
	put_prefix(text, &printer, resumed ? event_time(event) : event->ts);
	if (event_is_call(event))
		put_call_line(&printer, line_start, resumed);
	else
		put_note(&printer, event);
	if (event->tag && (event_is_call(event) || event->type == EVENT_PROBE)) {
		put(&printer, " [tag ");
		put_plain(&printer, event->tag);
		put(&printer, "]");
	}
	put(&printer, "\n");
	if (event->type == EVENT_CALL)
		put_dump(&printer);
	lines_put_stack(lines, &printer, put_stack);
	return output_commit(&lines->output);
}

static int text_finish(struct sink *sink)
{
	HASH_RELEASE(container_of(sink, struct text_sink, lines.sink)->unfinished, free);
	return lines_finish(sink);
}

struct sink *text_sink_open(const struct destination *to, const struct print_options *options)
{
	struct text_sink *text = NEW(struct text_sink);

	if (lines_open(&text->lines, to, options) < 0) {
		free(text);
		return NULL;
	}
	text->colored = options->color == COLOR_ALWAYS ||
			(options->color == COLOR_AUTO && output_takes_color(&text->lines.output));
	text->lines.sink.write = text_write;
	text->lines.sink.finish = text_finish;
	return &text->lines.sink;
}
