#include "export/row.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/json.h"
#include "event/site.h"

const struct export_column columns[COLUMN_COUNT] = {
#define COLUMN(name, type) {#name, TYPE_##type},
#include "export/columns.def"
#undef COLUMN
};

void row_deinit(struct export_row *row)
{
	buffer_deinit(&row->text);
}

static void set_number(struct export_row *row, enum column_id column, int64_t number)
{
	row->cells[column] = (struct row_cell){.filled = true, .number = number};
}

static void set_if_known(struct export_row *row, enum column_id column, int64_t number)
{
	if (number != NONE)
		set_number(row, column, number);
}

static void set_flag(struct export_row *row, enum column_id column, bool flag)
{
	if (flag)
		set_number(row, column, 1);
}

/* What is appended to the returned buffer until end_text() is the cell's text. */
static struct buffer *begin_text(struct export_row *row, enum column_id column)
{
	buffer_reserve(&row->text, 1);
	row->cells[column] = (struct row_cell){.filled = true, .start = row->text.size};
	return &row->text;
}

static void end_text(struct export_row *row, enum column_id column)
{
	row->cells[column].size = row->text.size - row->cells[column].start;
}

static void put_clean(struct buffer *out, const char *string)
{
	const char *end = string;

	while (*end && !(*end & 0x80))
		end++;
	buffer_put(out, string, (size_t)(end - string));
	if (*end)
		escape_utf8(out, end, strlen(end));
}

static void set_string(struct export_row *row, enum column_id column, const char *string)
{
	if (!string)
		return;
	put_clean(begin_text(row, column), string);
	end_text(row, column);
}

static void set_text(struct export_row *row, enum column_id column, const struct text *text)
{
	set_string(row, column, text ? text->data : NULL);
}

static void set_path(struct export_row *row, enum column_id column, enum column_id hex_column,
		     const struct file *file)
{
	const struct text *path = file ? file->path : NULL;

	if (!path)
		return;
	set_text(row, column, path);
	if (row->cells[column].size == path->size &&
	    memcmp(cell_text(row, column), path->data, path->size) == 0)
		return;
	escape_hex(begin_text(row, hex_column), path->data, path->size);
	end_text(row, hex_column);
}

static void set_time(struct export_row *row, const struct event *event)
{
	int64_t time;

	if (__builtin_sub_overflow(event->ts, event->run->shift, &time) ||
	    __builtin_add_overflow(time, event->run->start, &time) || time < 0)
		return;

	time_t second = time / SECOND;
	struct tm parts;

	if (second != row->second || !row->second_text[0]) {
		if (!gmtime_r(&second, &parts) ||
		    !strftime(row->second_text, sizeof(row->second_text), "%FT%T", &parts))
			return;
		row->second = second;
	}

	struct buffer *out = begin_text(row, COLUMN_time);

	buffer_puts(out, row->second_text);
	/* Print a 1 before the fraction to keep its leading zeros, then overwrite it with '.'. */
	buffer_put_int(out, SECOND + time % SECOND);
	out->data[out->size - 10] = '.';
	buffer_putc(out, 'Z');
	end_text(row, COLUMN_time);
}

void row_set_event(struct export_row *row, const struct event *event)
{
	memset(row->cells, 0, sizeof(row->cells));
	row->text.size = 0;
	set_number(row, COLUMN_ts, event->ts);
	set_time(row, event);
	if (event->tid) {
		set_number(row, COLUMN_pid, event->pid);
		set_number(row, COLUMN_tid, event->tid);
	}
	set_text(row, COLUMN_comm, event->comm);
	set_text(row, COLUMN_tag, event->tag);
	set_string(row, COLUMN_host, event->run->host);
	set_if_known(row, COLUMN_rank, event->run->rank);
}

static void set_result(struct export_row *row, const struct call_event *call)
{
	if (!(call->flags & CALL_RETURNED))
		return;
	set_number(row, COLUMN_ret, call->ret);
	if (!call->error)
		return;

	const char *name = errno_name(call->error);

	if (name) {
		set_string(row, COLUMN_errno, name);
		return;
	}
	buffer_put_int(begin_text(row, COLUMN_errno), call->error);
	end_text(row, COLUMN_errno);
}

static void set_files(struct export_row *row, const struct call_event *call)
{
	const struct file *file = call->source.file;

	set_if_known(row, COLUMN_fd, call->source.fd);
	set_path(row, COLUMN_path, COLUMN_path_hex, file);
	set_if_known(row, COLUMN_fd2, call->target.fd);
	set_path(row, COLUMN_path2, COLUMN_path2_hex, call->target.file);
	if (file) {
		set_string(row, COLUMN_kind, file_kind_name(file->kind));
		set_text(row, COLUMN_fstype, file->fstype);
		set_text(row, COLUMN_endpoint, file->endpoint);
		set_flag(row, COLUMN_deleted, file->flags & FILE_DELETED);
	}
	set_if_known(row, COLUMN_bytes, call->bytes);
	set_if_known(row, COLUMN_offset, call->source.offset);
	set_if_known(row, COLUMN_offset2, call->target.offset);
}

void row_set_call(struct export_row *row, const struct event *event,
		  const struct export_options *options)
{
	const struct call_event *call = &event->call;

	row_set_event(row, event);
	set_if_known(row, COLUMN_dur, call->dur);
	set_if_known(row, COLUMN_cpu, event->cpu);
	set_string(row, COLUMN_arch, arch_name(call->arch));
	set_string(row, COLUMN_name, call->row->name);
	set_string(row, COLUMN_op, op_name(call->op));
	if (options->put_args) {
		options->put_args(options->args_context, begin_text(row, COLUMN_args), event);
		end_text(row, COLUMN_args);
	}
	set_result(row, call);
	set_files(row, call);
	set_flag(row, COLUMN_injected, call->flags & CALL_INJECTED);
	set_flag(row, COLUMN_dur_is_bound, call->flags & CALL_DUR_IS_BOUND);
	if (call->async != ASYNC_NONE) {
		set_string(row, COLUMN_async, call->async == ASYNC_AIO ? "aio" : "io_uring");
		set_number(row, COLUMN_depth, call->depth);
	}
}

void row_add_site(struct export_row *row, const struct stack *stack, const struct late_names *names)
{
	const struct frame *site = late_names_site(names, stack);

	set_text(row, COLUMN_via, stack ? stack->via : NULL);
	if (!site)
		return;

	AUTO_BUFFER struct buffer label = {0};

	frame_put_name(&label, site);
	if (site->file) {
		buffer_puts(&label, " (");
		buffer_puts(&label, site->file->data);
		if (site->line) {
			buffer_putc(&label, ':');
			buffer_put_uint(&label, site->line);
		}
		buffer_putc(&label, ')');
	}
	set_string(row, COLUMN_site, buffer_string(&label));
}

static void put_member(struct buffer *out, const char *key, const struct text *text)
{
	json_string(out, key, text ? text->data : NULL);
}

static void put_frame(struct buffer *out, const struct frame *frame)
{
	buffer_putc(out, '{');
	put_member(out, "func", frame->func);
	put_member(out, "file", frame->file);
	if (frame->line)
		json_uint(out, "line", frame->line);
	json_string(out, "lang", language_name(frame->lang));
	put_member(out, "module", frame->module);
	json_uint(out, "addr", frame->addr);
	if (frame->flags & FRAME_INLINED)
		buffer_puts(out, ",\"inlined\":true");
	if (frame->flags & FRAME_JIT)
		buffer_puts(out, ",\"jit\":true");
	buffer_putc(out, '}');
}

void row_add_stack(struct export_row *row, const struct stack *stack,
		   const struct late_names *names)
{
	if (!stack)
		return;
	row_add_site(row, stack, names);
	set_flag(row, COLUMN_stack_truncated, stack->truncated);

	struct buffer *out = begin_text(row, COLUMN_stack);

	buffer_putc(out, '[');
	for (size_t i = 0; i < stack->depth; i++) {
		buffer_puts(out, i ? "," : "");
		put_frame(out, late_names_resolve(names, &stack->frames[i]));
	}
	buffer_putc(out, ']');
	end_text(row, COLUMN_stack);
}

void probe_put_args(struct buffer *out, const struct probe_event *probe)
{
	buffer_putc(out, '[');
	for (size_t i = 0; i < MIN(probe->arg_count, PROBE_MAX_ARGS); i++) {
		const struct probe_arg *arg = &probe->args[i];

		buffer_puts(out, i ? "," : "");
		if (arg->string)
			escape_json(out, arg->string->data, arg->string->size);
		else if (arg->unknown)
			buffer_puts(out, "null");
		else if (arg->is_unsigned)
			buffer_put_uint(out, (uint64_t)arg->value);
		else
			buffer_put_int(out, arg->value);
	}
	buffer_putc(out, ']');
}
