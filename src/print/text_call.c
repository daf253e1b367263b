/* A call in strace's grammar: name(arguments) = result. */
#include "base/clock.h"
#include "base/escape.h"
#include "event/arguments.h"
#include "print/printer.h"

enum { FIRST_RESTART_ERROR = 512, NO_IOCTL_ERROR = 515, LAST_RESTART_ERROR = 516 };

void put_fraction(struct printer *printer, uint64_t time, enum precision precision)
{
	if (precision == PRECISION_S)
		return;
	put(printer, ".");
	if (precision == PRECISION_MS)
		put_padded(printer, time % SECOND / MILLISECOND, 10, 3, '0');
	else if (precision == PRECISION_NS)
		put_padded(printer, time % SECOND, 10, 9, '0');
	else
		put_padded(printer, time % SECOND / MICROSECOND, 10, 6, '0');
}

void put_seconds(struct printer *printer, int64_t time, size_t width, enum precision precision)
{
	uint64_t size = time < 0 ? -(uint64_t)time : (uint64_t)time;

	if (time < 0) {
		buffer_printf(printer->out, "%*s", (int)(width > 1 ? width - 1 : 1), "-");
		width = 0;
	}
	put_padded(printer, size / SECOND, 10, width, ' ');
	put_fraction(printer, size, precision);
}

static void put_name(struct printer *printer)
{
	const struct call *row = printer->event->call.row;

	put_color(printer, COLOR_CALL);
	if (row->id == CALL_FOREIGN)
		escape_terminal(printer->out, row->name, strlen(row->name));
	else
		put(printer, row->name);
	put_color(printer, COLOR_OFF);
}

/* The first argument that cannot be shown until the call returns. */
static size_t first_late_arg(const struct call_event *call)
{
	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *arg = call_arg_at(call, i);
		bool goes_with_result = arg->traits & TRAIT_IN && call->row->classes & CLASS_WAIT;

		if ((arg->traits & TRAIT_OUT && !goes_with_result) || arg->kind == ARG_MMSGHDR)
			return i;
	}
	return call->row->arg_count;
}

static void put_args(struct printer *printer, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		if (!arg_is_shown(&printer->event->call, i))
			continue;
		if (i > first)
			put(printer, ", ");
		put_arg(printer, i);
	}
}

static void put_error(struct printer *printer, int error)
{
	bool restarts = error >= FIRST_RESTART_ERROR && error <= LAST_RESTART_ERROR &&
			error != NO_IOCTL_ERROR;

	put_color(printer, COLOR_ERROR);
	put(printer, restarts ? "? " : "-1 ");
	if (errno_name(error)) {
		put(printer, errno_name(error));
		put(printer, " (");
		put(printer, errno_message(error));
	} else {
		put(printer, "(errno ");
		buffer_put_int(printer->out, error);
	}
	put(printer, ")");
	put_color(printer, COLOR_OFF);
}

static void put_ready_pollfds(struct printer *printer, struct cursor cursor)
{
	enum { FD, EVENTS, REVENTS };
	struct record pollfd = {0};
	size_t shown = 0;

	put(printer, "[");
	while (record_take(&cursor, layout_by_id(LAYOUT_pollfd), &pollfd)) {
		if (!pollfd.values[REVENTS])
			continue;
		if (!put_item(printer, shown++))
			break;
		put(printer, "{");
		put_int_member(printer, "fd", (int64_t)pollfd.values[FD]);
		put_key(printer, "revents");
		put_named(printer, SET_poll, pollfd.values[REVENTS]);
		put(printer, "}");
	}
	put(printer, "]");
}

static void put_ready_fds(struct printer *printer, struct cursor cursor, int distance_to_nfds)
{
	put(printer, distance_to_nfds == -1   ? "in ["
		     : distance_to_nfds == -2 ? "out ["
					      : "except [");
	while (cursor.left) {
		buffer_put_uint(printer->out, cursor_varint(&cursor));
		put(printer, cursor.left ? " " : "]");
	}
}

static void put_time_left(struct printer *printer, struct cursor cursor,
			  const struct layout *layout)
{
	struct record left;

	put(printer, "left ");
	if (record_take(&cursor, layout, &left))
		put_record(printer, layout, &left, true);
}

/* What poll and select changed in their arguments. */
static void put_readiness(struct printer *printer, const struct call_event *call)
{
	size_t shown = 0;

	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *arg = &call->row->args[i];
		struct cursor cursor = bytes_cursor(call->args[i].out);

		if (!(arg->traits & TRAIT_IN && arg->traits & TRAIT_OUT))
			continue;
		if (!call->ret) {
			put(printer, " (Timeout)");
			return;
		}
		if (!cursor.left)
			continue;
		put(printer, shown++ ? ", " : " (");
		if (arg->kind == ARG_ARRAY)
			put_ready_pollfds(printer, cursor);
		else if (arg->kind == ARG_FD_SET)
			put_ready_fds(printer, cursor, arg->link);
		else
			put_time_left(printer, cursor, layout_by_id(arg->detail));
	}
	if (shown)
		put(printer, ")");
}

static void put_result(struct printer *printer, const struct call_event *call)
{
	const struct variant *variant = call->row->op == OP_OTHER ? call_variant(call) : NULL;
	enum set_id names = variant ? variant->result_names : SET_NONE;

	if (!(call->flags & CALL_RETURNED)) {
		put(printer, "?");
	} else if (call->error) {
		put_error(printer, call->error);
	} else if (call->row->result == RET_ADDRESS) {
		put_hex(printer,
			call->arch == ARCH_I386 ? (uint32_t)call->ret : (uint64_t)call->ret);
	} else if (names && (call->ret || constant_name(names, call->arch, 0))) {
		put_hex(printer, (uint64_t)call->ret);
		put(printer, names == SET_lock_type ? " ("
			     : names == SET_seals   ? " (seals "
						    : " (flags ");
		put_named(printer, names, (uint64_t)call->ret);
		put(printer, ")");
	} else if (call->row->action == DOES_FORK) {
		put_pid(printer, call->ret);
	} else {
		buffer_put_int(printer->out, call->ret);
		put_file(printer, call->result);
		if (call->row->classes & CLASS_WAIT)
			put_readiness(printer, call);
	}
}

static void put_marks(struct printer *printer, const struct call_event *call)
{
	if (call->flags & CALL_INJECTED) {
		put_color(printer, COLOR_NOTE);
		put(printer, " (INJECTED)");
		put_color(printer, COLOR_OFF);
	}
	if (call->async) {
		put(printer, call->async == ASYNC_AIO ? " [aio depth " : " [io_uring depth ");
		buffer_put_uint(printer->out, call->depth);
		put(printer, "]");
	}
}

static void put_duration(struct printer *printer, const struct call_event *call)
{
	if (!printer->options->durations || call->dur < 0 || !(call->flags & CALL_RETURNED))
		return;
	put(printer, call->flags & CALL_DUR_IS_BOUND ? " <at most " : " <");
	put_seconds(printer, call->dur, 0, printer->options->duration_precision);
	put(printer, ">");
}

static void pad_to_column(struct printer *printer, size_t line_start)
{
	size_t width = printer->out->size - line_start - printer->hidden;
	size_t missing = printer->options->column - MIN(width, printer->options->column);

	memset(buffer_reserve(printer->out, missing), ' ', missing);
	printer->out->size += missing;
}

void put_call_line(struct printer *printer, size_t line_start, enum call_start start)
{
	const struct call_event *call = &printer->event->call;
	size_t count = call->row->arg_count;
	bool pending = printer->event->type == EVENT_PENDING;
	bool returned = !pending && call->flags & CALL_RETURNED;
	bool is_clone = is_shown_as_clone(printer);
	size_t split = start != START_NOT_WRITTEN || !returned ? first_late_arg(call) : count;

	if (start == START_ON_EARLIER_LINE) {
		put(printer, "<... ");
		put_name(printer);
		put(printer, " resumed>");
	} else if (start == START_NOT_WRITTEN) {
		put_name(printer);
		put(printer, "(");
		if (is_clone)
			put_clone_start(printer);
		else
			put_args(printer, 0, split);
		if (split && split < count)
			put(printer, ", ");
	}
	if (pending && printer->options->as_strace)
		return;
	if (returned && is_clone)
		put_clone_end(printer);
	else if (returned)
		put_args(printer, split, count);
	else if (pending || split < count)
		put(printer, " <unfinished ...>");
	if (!pending) {
		put(printer, ") ");
		pad_to_column(printer, line_start);
		put(printer, "= ");
		put_result(printer, call);
	}
	put_marks(printer, call);
	if (!pending)
		put_duration(printer, call);
}
