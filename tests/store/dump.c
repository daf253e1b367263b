/* tests/store/read_trace.py prints the same lines. */
#include "base/escape.h"
#include "synthetic.h"

#define NUMBERS(out, ...)                                                                          \
	put_numbers(out, (const int64_t[]){__VA_ARGS__},                                           \
		    ARRAY_SIZE(((const int64_t[]){__VA_ARGS__})))

static void put_numbers(struct buffer *out, const int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		buffer_putc(out, ' ');
		buffer_put_int(out, numbers[i]);
	}
}

static void put_bytes(struct buffer *out, const void *data, size_t size)
{
	buffer_puts(out, data ? " x" : " -");
	if (data)
		escape_hex(out, data, size);
}

static void put_string(struct buffer *out, const char *string)
{
	put_bytes(out, string, strlen(string));
}

static void put_text(struct buffer *out, const struct text *text)
{
	put_bytes(out, text ? text->data : NULL, text ? text->size : 0);
}

static void put_file(struct buffer *out, const struct file *file)
{
	buffer_puts(out, file ? " file" : " -");
	if (!file)
		return;
	put_text(out, file->path);
	NUMBERS(out, file->inode, file->size, file->opening, file->kind, file->mode,
		file->open_flags, file->flags, file->device, file->rdev);
	put_text(out, file->fstype);
	put_text(out, file->endpoint);
}

static void put_frame(struct buffer *out, const struct frame *frame)
{
	put_text(out, frame->func);
	put_text(out, frame->file);
	put_text(out, frame->module);
	NUMBERS(out, frame->addr, frame->func_offset, frame->late_id, frame->line, frame->flags);
}

static void put_subject(struct buffer *out, const struct subject *subject)
{
	put_file(out, subject->file);
	NUMBERS(out, subject->fd, subject->offset);
}

static void put_call(struct buffer *out, const struct call_event *call)
{
	buffer_printf(out, " %s", call->row->name);
	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct arg *arg = &call->args[i];

		put_bytes(out, arg->in.data, arg->in.size);
		put_bytes(out, arg->out.data, arg->out.size);
		NUMBERS(out,
			(arg->in.data || arg->out.data) && call->row->args[i].kind != ARG_ADDRESS
				? arg->value != 0
				: arg->value);
		put_file(out, arg->file);
	}
	NUMBERS(out, call->dur, call->arch, call->op, call->flags, call->async, call->error,
		call->ret, call->bytes);
	put_file(out, call->result);
	put_subject(out, &call->source);
	put_subject(out, &call->target);
	NUMBERS(out, call->depth);
	for (size_t i = 0; i < call->inner_fd_count; i++) {
		NUMBERS(out, call->inner_fds[i].fd);
		put_file(out, call->inner_fds[i].file);
	}
}

static void put_run(struct buffer *out, const struct run *run)
{
	NUMBERS(out, run->start, run->utc_offset, run->arch, run->pid, run->rank, run->flags,
		run->string_limit, run->stop_cost);
	put_string(out, run->version);
	put_string(out, run->host);
	put_string(out, run->kernel);
	put_string(out, run->cwd);
	for (const char *const *word = run->command; *word; word++)
		put_string(out, *word);
	buffer_puts(out, " options");
	for (const char *const *word = run->options; *word; word++)
		put_string(out, *word);
}

static void put_probe(struct buffer *out, const struct probe_event *probe)
{
	put_text(out, probe->provider);
	put_text(out, probe->name);
	for (size_t i = 0; i < probe->arg_count; i++) {
		NUMBERS(out, probe->args[i].value);
		put_text(out, probe->args[i].string);
		NUMBERS(out, probe->args[i].is_unsigned, probe->args[i].unknown);
	}
}

static void put_body(struct buffer *out, const struct event *event)
{
	const struct signal_event *signal = &event->signal;

	switch (event->type) {
	case EVENT_HEADER:
		put_run(out, event->run);
		break;
	case EVENT_SPAWN:
		NUMBERS(out, event->spawn.pid, event->spawn.tid, event->spawn.flags);
		break;
	case EVENT_EXEC:
		put_text(out, event->exec.path);
		NUMBERS(out, event->exec.former_tid);
		break;
	case EVENT_EXIT:
		NUMBERS(out, event->exit.status, event->exit.signal, event->exit.core_dumped);
		break;
	case EVENT_SIGNAL:
		NUMBERS(out, signal->number, signal->code, signal->sender, signal->uid,
			signal->status, signal->addr, signal->stopped);
		break;
	case EVENT_PROBE:
		put_probe(out, &event->probe);
		break;
	case EVENT_GAP:
		NUMBERS(out, event->gap.kind);
		put_string(out, event->gap.reason);
		NUMBERS(out, event->gap.count, event->gap.dur);
		break;
	case EVENT_NAME:
		put_frame(out, &event->name);
		break;
	case EVENT_END:
		NUMBERS(out, event->end.children_left_out, event->end.stop_reason);
		break;
	default:
		put_call(out, &event->call);
	}
}

void dump_event(struct buffer *out, const struct event *event)
{
	static const char *const types[EVENT_TYPE_COUNT] = {
		"header", "call",  "pending", "spawn", "exec", "exit",
		"signal", "probe", "gap",     "name",  "end",
	};
	const struct stack *stack = event->stack;

	buffer_puts(out, types[event->type]);
	NUMBERS(out, event->run->start - event->run->shift + event->ts, event->run->rank,
		event->tid, event->pid, event->cpu);
	put_text(out, event->comm);
	put_text(out, event->tag);
	put_body(out, event);
	if (stack) {
		buffer_puts(out, " stack");
		NUMBERS(out, stack->site, stack->truncated);
		put_text(out, stack->via);
		for (size_t i = 0; i < stack->depth; i++)
			put_frame(out, &stack->frames[i]);
	}
	buffer_putc(out, '\n');
}
