/* The JSON sink: one object per line. A key that does not apply is left out. */
#include "base/clock.h"
#include "event/site.h"
#include "print/lines.h"

static ALWAYS_INLINE void put_known(struct printer *printer, const char *key, int64_t value)
{
	if (value != NONE)
		put_int_member(printer, key, value);
}

static ALWAYS_INLINE void put_true(struct printer *printer, const char *key, bool value)
{
	if (value) {
		put_key(printer, key);
		put(printer, "true");
	}
}

/* For the program's own vocabulary, which needs no escaping. */
static ALWAYS_INLINE void put_name(struct printer *printer, const char *key, const char *name)
{
	if (name) {
		put_key(printer, key);
		put_word(printer, name);
	}
}

static ALWAYS_INLINE void put_c_string(struct printer *printer, const char *key, const char *string)
{
	if (string) {
		put_key(printer, key);
		put_json_text(printer, string, strlen(string));
	}
}

static ALWAYS_INLINE void put_text(struct printer *printer, const char *key,
				   const struct text *text)
{
	if (text) {
		put_key(printer, key);
		put_json_text(printer, text->data, text->size);
	}
}

/* With KEY_hex where it is not UTF-8. */
static ALWAYS_INLINE void put_path(struct printer *printer, const char *key,
				   const struct text *path)
{
	if (path) {
		put_key(printer, key);
		put_string(printer, path->data, path->size, SIZE_MAX, false);
	}
}

static void put_words(struct printer *printer, const char *key, const char *const *words)
{
	put_key(printer, key);
	put(printer, "[");
	for (size_t i = 0; words && words[i]; i++) {
		put_item(printer, i);
		put_json_text(printer, words[i], strlen(words[i]));
	}
	put(printer, "]");
}

static void put_header(struct printer *printer, const struct run *run)
{
	int64_t start = MAX(run->start, 0);

	put_c_string(printer, "version", run->version);
	put_c_string(printer, "host", run->host);
	put_words(printer, "command", run->command);
	put_key(printer, "start");
	put(printer, "\"");
	put_date(printer, start / SECOND);
	put(printer, ".");
	put_padded(printer, (uint64_t)(start % SECOND), 10, 9, '0');
	put(printer, "Z\"");
	put_int_member(printer, "utc_offset", run->utc_offset);
	if (run->merged)
		put_int_member(printer, "ts", run->shift);
	put_known(printer, "rank", run->rank);
	put_int_member(printer, "pid", run->pid);
	put_name(printer, "arch", arch_name(run->arch));
	put_c_string(printer, "kernel", run->kernel);
	put_c_string(printer, "cwd", run->cwd);
	put_uint_member(printer, "string_limit", run->string_limit);
	put_true(printer, "follow", run->flags & RUN_FOLLOW);
	put_true(printer, "attached", run->flags & RUN_ATTACHED);
	put_true(printer, "stacks", run->flags & RUN_STACKS);
	put_true(printer, "fast", run->flags & RUN_FAST);
	put_true(printer, "filtered", run->flags & RUN_FILTERED);
}

/* Without the braces: a name event has these members in its own object. */
static void put_frame(struct printer *printer, const struct frame *frame)
{
	put_text(printer, "func", frame->func);
	put_text(printer, "file", frame->file);
	if (frame->line)
		put_uint_member(printer, "line", frame->line);
	if (frame->lang) {
		put_key(printer, "lang");
		put(printer, "\"");
		put(printer, language_name(frame->lang));
		put(printer, "\"");
	}
	put_text(printer, "module", frame->module);
	put_uint_member(printer, "addr", frame->addr);
	put_true(printer, "inlined", frame->flags & FRAME_INLINED);
	put_true(printer, "jit", frame->flags & FRAME_JIT);
	if (frame->late_id)
		put_uint_member(printer, "late_id", frame->late_id);
}

static void put_stack(struct printer *printer, const struct late_names *names)
{
	const struct stack *stack = printer->event->stack;
	const struct frame *site = late_names_site(names, stack);

	put_key(printer, "stack");
	put(printer, "[");
	for (size_t i = 0; i < stack->depth; i++) {
		put_item(printer, i);
		put(printer, "{");
		put_frame(printer, late_names_resolve(names, &stack->frames[i]));
		put(printer, "}");
	}
	put(printer, "]");
	put_true(printer, "stack_truncated", stack->truncated);
	if (site) {
		put_key(printer, "site");
		put(printer, "{");
		put_frame(printer, site);
		put(printer, "}");
	}
	put_text(printer, "via", stack->via);
}

static void put_files(struct printer *printer, const struct call_event *call)
{
	const struct file *source = call->source.file;

	put_known(printer, "fd", call->source.fd);
	if (source) {
		put_path(printer, "path", source->path);
		put_true(printer, "deleted", source->flags & FILE_DELETED);
		put_name(printer, "kind", file_kind_name(source->kind));
		put_text(printer, "fstype", source->fstype);
		put_text(printer, "endpoint", source->endpoint);
	}
	put_known(printer, "fd2", call->target.fd);
	if (call->target.file)
		put_path(printer, "path2", call->target.file->path);
	put_known(printer, "bytes", call->bytes);
	put_known(printer, "offset", call->source.offset);
	put_known(printer, "offset2", call->target.offset);
}

static void put_result(struct printer *printer, const struct call_event *call)
{
	put_int_member(printer, "ret", call->ret);
	if (!call->error)
		return;
	put_key(printer, "errno");
	put(printer, "\"");
	if (errno_name(call->error))
		put(printer, errno_name(call->error));
	else
		buffer_put_int(printer->out, call->error);
	put(printer, "\"");
}

static void put_call(struct printer *printer, const struct call_event *call)
{
	put_known(printer, "dur", call->dur);
	put_true(printer, "dur_is_bound", call->flags & CALL_DUR_IS_BOUND);
	put_name(printer, "arch", arch_name(call->arch));
	put_c_string(printer, "name", call->row->name);
	put_name(printer, "op", op_name(call->op));
	put_key(printer, "args");
	put_json_args(printer);
	if (call->flags & CALL_RETURNED)
		put_result(printer, call);
	put_files(printer, call);
	put_true(printer, "injected", call->flags & CALL_INJECTED);
	if (call->async) {
		put_name(printer, "async", call->async == ASYNC_AIO ? "aio" : "io_uring");
		put_uint_member(printer, "depth", call->depth);
	}
}

static void put_spawn(struct printer *printer, const struct spawn_event *spawn)
{
	put_int_member(printer, "child_pid", spawn->pid);
	put_int_member(printer, "child_tid", spawn->tid);
	put_true(printer, "thread", spawn->flags & SPAWN_THREAD);
	put_true(printer, "shares_fds", spawn->flags & SPAWN_SHARES_FDS);
	put_true(printer, "shares_cwd", spawn->flags & SPAWN_SHARES_CWD);
}

static void put_exit(struct printer *printer, const struct exit_event *exit)
{
	put_key(printer, exit->signal ? "signal" : "status");
	if (exit->signal)
		put_signal(printer, exit->signal);
	else
		buffer_put_int(printer->out, exit->status);
	put_true(printer, "core_dumped", exit->core_dumped);
}

static void put_signal_members(struct printer *printer, const struct signal_event *signal)
{
	put_key(printer, "signal");
	put_signal(printer, signal->number);
	put_true(printer, "stopped", signal->stopped);
	if (signal->stopped)
		return;
	put_key(printer, "code");
	put_signal_code(printer);
	if (signal_has_sender(signal)) {
		put_int_member(printer, "sender", signal->sender);
		put_uint_member(printer, "uid", signal->uid);
	}
	if (signal_has_status(signal))
		put_int_member(printer, "status", signal->status);
	if (signal_has_address(signal))
		put_uint_member(printer, "addr", signal->addr);
}

static void put_probe(struct printer *printer, const struct probe_event *probe)
{
	put_text(printer, "provider", probe->provider);
	put_text(printer, "name", probe->name);
	put_key(printer, "args");
	put(printer, "[");
	put_probe_args(printer);
	put(printer, "]");
}

static void put_gap(struct printer *printer, const struct gap_event *gap)
{
	put_name(printer, "kind", gap_kind_name(gap->kind));
	put_c_string(printer, "reason", gap->reason);
	put_known(printer, "count", gap->count);
	put_known(printer, "dur", gap->dur);
}

static void put_context(struct printer *printer, const struct event *event)
{
	put_int_member(printer, "ts", event->ts);
	if (event->tid) {
		put_int_member(printer, "pid", event->pid);
		put_int_member(printer, "tid", event->tid);
		put_text(printer, "comm", event->comm);
		put_known(printer, "cpu", event->cpu);
	}
	put_text(printer, "tag", event->tag);
	if (event->run->merged) {
		put_c_string(printer, "host", event->run->host);
		put_known(printer, "rank", event->run->rank);
	}
}

static void put_body(struct printer *printer, const struct event *event)
{
	switch (event->type) {
	case EVENT_HEADER:
		put_header(printer, event->run);
		break;
	case EVENT_CALL:
	case EVENT_PENDING:
		put_call(printer, &event->call);
		break;
	case EVENT_SPAWN:
		put_spawn(printer, &event->spawn);
		break;
	case EVENT_EXEC:
		put_path(printer, "path", event->exec.path);
		if (event->exec.former_tid && event->exec.former_tid != event->tid)
			put_int_member(printer, "former_tid", event->exec.former_tid);
		break;
	case EVENT_EXIT:
		put_exit(printer, &event->exit);
		break;
	case EVENT_SIGNAL:
		put_signal_members(printer, &event->signal);
		break;
	case EVENT_PROBE:
		put_probe(printer, &event->probe);
		break;
	case EVENT_GAP:
		put_gap(printer, &event->gap);
		break;
	case EVENT_NAME:
		put_frame(printer, &event->name);
		break;
	default:
		put_uint_member(printer, "children_left_out", event->end.children_left_out);
	}
}

static int json_write(struct sink *sink, const struct event *event)
{
	static const char *const types[EVENT_TYPE_COUNT] = {
		[EVENT_HEADER] = "header", [EVENT_CALL] = "call",   [EVENT_PENDING] = "pending",
		[EVENT_SPAWN] = "spawn",   [EVENT_EXEC] = "exec",   [EVENT_EXIT] = "exit",
		[EVENT_SIGNAL] = "signal", [EVENT_PROBE] = "probe", [EVENT_GAP] = "gap",
		[EVENT_NAME] = "name",	   [EVENT_END] = "end",
	};
	struct lines *lines = container_of(sink, struct lines, sink);
	struct printer printer = printer_for(&lines->output.buffer, event, &lines->options, true);

	if (lines_begin(lines, event) < 0)
		return -1;
	put(&printer, "{");
	put_name(&printer, "type", types[event->type]);
	if (event->type != EVENT_HEADER)
		put_context(&printer, event);
	put_body(&printer, event);
	lines_put_stack(lines, &printer, put_stack);
	put(&printer, "}\n");
	return output_commit(&lines->output);
}

struct sink *json_sink_open(const struct destination *to, const struct print_options *options)
{
	struct lines *lines = NEW(struct lines);

	if (lines_open(lines, to, options) < 0) {
		free(lines);
		return NULL;
	}
	lines->sink.write = json_write;
	return &lines->sink;
}
