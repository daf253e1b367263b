/* The members `blocked`, `open_files` and their like of the JSON report. */
#include "analyze/hangs.h"
#include "base/json.h"
#include "report/hangs.h"
#include "report/json_site.h"

static void put_bool(struct buffer *out, const char *key, bool value)
{
	json_key(out, key);
	buffer_puts(out, value ? "true" : "false");
}

/* The members; the caller has opened the object. */
static void put_holder(struct buffer *out, const struct wait_holder *holder)
{
	json_int(out, "pid", holder->pid);
	if (holder->tid)
		json_int(out, "tid", holder->tid);
	json_string(out, "comm", text_string(holder->comm));
	buffer_putc(out, '}');
}

static void put_holders(struct buffer *out, const struct stuck_thread *thread)
{
	if (!thread->holder_count)
		return;
	json_open(out, "holder");
	put_holder(out, first_other_holder(thread));
	json_key(out, "holders");
	for (size_t i = 0; i < thread->holder_count; i++) {
		buffer_puts(out, i ? ",{" : "[{");
		put_holder(out, &thread->holders[i]);
	}
	buffer_putc(out, ']');
}

static void put_stack(struct buffer *out, const struct hangs *hangs, const struct stack *stack)
{
	if (!stack || !stack->depth)
		return;
	if (stack_site(stack))
		json_put_site(out, late_names_resolve(hangs->names, stack_site(stack)));
	json_key(out, "stack");
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = late_names_resolve(hangs->names, &stack->frames[i]);

		buffer_puts(out, i ? ",{" : "[{");
		json_string(out, "func", text_string(frame->func));
		json_string(out, "file", text_string(frame->file));
		if (frame->line)
			json_int(out, "line", frame->line);
		json_string(out, "module", text_string(frame->module));
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}

static void put_thread(struct buffer *out, const struct hangs *hangs,
		       const struct stuck_thread *thread)
{
	static const char *const awaited[AWAITED_COUNT] = {
		[AWAITS_FILE_LOCK] = "lock", [AWAITS_MUTEX] = "mutex",	 [AWAITS_THREAD] = "thread",
		[AWAITS_CHILD] = "child",    [AWAITS_WRITER] = "writer", [AWAITS_READER] = "reader",
		[AWAITS_PEER] = "peer",
	};

	json_int(out, "pid", thread->pid);
	json_int(out, "tid", thread->tid);
	json_string(out, "comm", text_string(thread->comm));
	json_string(out, "call", text_string(thread->call));
	json_string(out, "path", text_string(thread->path));
	json_string(out, "endpoint", text_string(thread->endpoint));
	json_int(out, "dur", thread->dur);
	json_string(out, "state", (const char[]){thread->state, '\0'});
	json_string(out, "wchan", text_string(thread->channel));
	json_string(out, "awaits", awaited[thread->awaits]);
	put_bool(out, "deadlock", thread->deadlocked);
	if (thread->untraced)
		put_bool(out, "untraced", true);
	put_holders(out, thread);
	put_stack(out, hangs, thread->stack);
}

static void put_fd(struct buffer *out, const struct found_fd *fd)
{
	json_int(out, "pid", fd->pid);
	json_int(out, "fd", fd->fd);
	json_string(out, "path", text_string(fd->path));
	json_string(out, "endpoint", text_string(fd->endpoint));
	json_string(out, "kind", file_kind_name(fd->kind));
	json_int(out, "size", fd->size);
	put_bool(out, "deleted", fd->deleted);
}

static void put_process(struct buffer *out, const struct found_process *process)
{
	json_int(out, "pid", process->pid);
	json_string(out, "comm", text_string(process->comm));
	json_int(out, "fds", process->fds);
	if (process->fd_limit != NONE)
		json_int(out, "fd_limit", process->fd_limit);
}

void json_put_hangs(struct buffer *out, const struct analysis_result *result)
{
	const struct hangs *hangs = result->hangs;

	json_key(out, "blocked");
	buffer_putc(out, '[');
	for (size_t i = 0; hangs && i < hangs->blocked_count; i++) {
		buffer_puts(out, i ? ",\n{" : "\n{");
		put_thread(out, hangs, hangs->blocked[i]);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
	if (!hangs || !hangs->process_count)
		return;
	json_int(out, "children_left_out", hangs->children_left_out);
	json_key(out, "attached");
	for (size_t i = 0; i < hangs->process_count; i++) {
		buffer_puts(out, i ? ",\n{" : "[\n{");
		put_process(out, &hangs->processes[i]);
		buffer_putc(out, '}');
	}
	buffer_puts(out, "],\"open_files\":[");
	for (size_t i = 0; i < hangs->fd_count; i++) {
		buffer_puts(out, i ? ",\n{" : "\n{");
		put_fd(out, &hangs->fds[i]);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}
