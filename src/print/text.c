/* The text sink: which events get a line, and the lines that are not calls. */
#include <signal.h>

#include "base/color.h"
#include "base/escape.h"
#include "base/hash.h"
#include "print/lines.h"
#include "print/prefix.h"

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
	struct line_prefix prefix;
	/* In strace's format: the blocked call whose line has not been ended. */
	struct {
		size_t width; /* 0 if there is none */
		uint64_t key;
		int64_t entry;
	} open;
};

static uint64_t thread_key(const struct event *event)
{
	return task_key(event->run, event->tid);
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
		put_seconds(printer, gap->dur, 0, PRECISION_USUAL);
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
		text->prefix.several_tasks = true;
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

/* strace sees no asynchronous requests, and without -f only the thread that it was given. */
static bool strace_would_see(const struct print_options *options, const struct event *event)
{
	if (event_is_call(event) ? event->call.async != ASYNC_NONE
				 : event->type == EVENT_GAP && event->gap.kind == GAP_ASYNC)
		return false;
	return strace_follows(options, event) ||
	       (event->tid == event->pid && event->type != EVENT_SPAWN);
}

static void break_open_line(struct text_sink *text)
{
	if (text->open.width)
		buffer_puts(&text->lines.output.buffer, " <unfinished ...>\n");
	text->open.width = 0;
}

static enum call_start find_start(struct text_sink *text, const struct event *event)
{
	if (event->type != EVENT_CALL || !text->unfinished || !take_unfinished(text, event))
		return START_NOT_WRITTEN;
	return text->open.width && text->open.key == thread_key(event) &&
			       text->open.entry == event->ts
		       ? START_ON_THIS_LINE
		       : START_ON_EARLIER_LINE;
}

static void put_line(struct text_sink *text, const struct event *event)
{
	struct lines *lines = &text->lines;
	struct printer printer = printer_for(&lines->output.buffer, event, &lines->options, false);
	enum call_start start = find_start(text, event);

	if (start != START_ON_THIS_LINE)
		break_open_line(text);

	/* The start of an open line may have left the buffer: only the difference matters. */
	size_t line_start = printer.out->size - text->open.width;

	text->open.width = 0;
	printer.colored = text->colored;
	printer.tasks = lines->options.comms ? &text->prefix.tasks : NULL;
	if (start != START_ON_THIS_LINE)
		put_prefix(&text->prefix, &printer,
			   start == START_ON_EARLIER_LINE ? event_time(event) : event->ts);
	if (event_is_call(event))
		put_call_line(&printer, line_start, start);
	else
		put_note(&printer, event);
	if (event->type == EVENT_PENDING && lines->options.as_strace) {
		text->open.width = printer.out->size - line_start;
		text->open.key = thread_key(event);
		text->open.entry = event->ts;
		return;
	}
	if (event->tag && (event_is_call(event) || event->type == EVENT_PROBE)) {
		put(&printer, " [tag ");
		put_plain(&printer, event->tag);
		put(&printer, "]");
	}
	put(&printer, "\n");
	if (event->type == EVENT_CALL)
		put_dump(&printer);
	lines_put_stack(lines, &printer, put_text_stack);
}

static int text_write(struct sink *sink, const struct event *event)
{
	struct text_sink *text = container_of(sink, struct text_sink, lines.sink);
	const struct print_options *options = &text->lines.options;

	if (lines_begin(&text->lines, event) < 0)
		return -1;
	if (options->as_strace && !strace_would_see(options, event))
		return 0;
	if (follow(text, event))
		put_line(text, event);
	if (options->as_strace || options->comms || options->numbers)
		seen_tasks_update(&text->prefix.tasks, event);
	return output_commit(&text->lines.output);
}

static int text_finish(struct sink *sink)
{
	struct text_sink *text = container_of(sink, struct text_sink, lines.sink);

	break_open_line(text);
	seen_tasks_deinit(&text->prefix.tasks);
	HASH_RELEASE(text->unfinished, free);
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
