/* A call's arguments, by their kinds. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "event/arguments.h"
#include "print/printer.h"

/* O_CREAT and __O_TMPFILE, which are the same on every architecture. */
enum { CREATING_FLAGS = 0100 | 020000000 };

bool arg_is_shown(const struct call_event *call, size_t index)
{
	uint64_t before = index ? call->args[index - 1].value : 0;

	if (call->flags & CALL_LACKS_ARG << index)
		return false;
	switch (call_arg_at(call, index)->kind) {
	case ARG_UNUSED:
		return false;
	case ARG_CREATE_MODE:
		return !index || before & CREATING_FLAGS;
	case ARG_DEVICE:
		return !index || S_ISCHR(before) || S_ISBLK(before);
	default:
		return true;
	}
}

static void put_fd(struct printer *printer, const struct arg *arg, bool is_directory)
{
	if (is_directory && (int)arg->value == AT_FDCWD)
		put_word(printer, "AT_FDCWD");
	else
		buffer_put_int(printer->out, (int)arg->value);
	put_file(printer, arg->file);
}

static void put_text(struct printer *printer, const struct call_arg *spec, struct bytes text)
{
	bool whole = spec->kind == ARG_PATH || spec->traits & TRAIT_WHOLE || printer->json;

	if (spec->kind == ARG_PATH)
		put_color(printer, COLOR_PATH);
	put_string(printer, text.data, text.size, whole ? PATH_MAX - 1 : printer->limit, false);
	if (spec->kind == ARG_PATH)
		put_color(printer, COLOR_OFF);
}

static void put_string_list(struct printer *printer, struct cursor cursor)
{
	uint64_t count = cursor_varint(&cursor);

	put(printer, "[");
	for (size_t i = 0; i < count && put_item(printer, i); i++) {
		bool cut = cursor_varint(&cursor);
		struct blob string = blob_take(&cursor);

		if (cursor.failed) {
			put(printer, printer->json ? "null" : "...");
			break;
		}
		if (string.data)
			put_string(printer, string.data, string.size, printer->limit, cut);
		else
			put_pointer(printer, string.address);
	}
	put(printer, "]");
}

/* An array that is shown only by its address and size. */
static void put_counted(struct printer *printer, uint64_t address, uint64_t count, const char *noun)
{
	if (printer->json) {
		put(printer, "{");
		put_uint_member(printer, "count", count);
		put(printer, "}");
		return;
	}
	put_address(printer, address);
	put(printer, " /* ");
	buffer_put_uint(printer->out, count);
	put(printer, noun);
	put(printer, " */");
}

static void put_environment(struct printer *printer, struct cursor cursor)
{
	uint64_t address = cursor_varint(&cursor);
	uint64_t count = cursor_varint(&cursor);

	put_counted(printer, address, count, count == 1 ? " var" : " vars");
}

static void put_dirents(struct printer *printer, struct cursor cursor)
{
	struct dir_entry entry;
	size_t position = 0;
	size_t count = 0;

	if (!printer->verbose) {
		while (call_next_dir_entry(&printer->event->call, &position, &entry))
			count++;
		put_counted(printer, cursor_varint(&cursor), count, " entries");
		return;
	}
	put(printer, "[");
	while (call_next_dir_entry(&printer->event->call, &position, &entry)) {
		put_item(printer, count++);
		put(printer, "{");
		put_key(printer, "d_type");
		put_named(printer, SET_dirent_type, entry.type);
		put_key(printer, "d_name");
		put_string(printer, entry.name, entry.name_size, SIZE_MAX, false);
		put(printer, "}");
	}
	put(printer, "]");
}

static void put_damaged(struct printer *printer)
{
	put(printer, printer->json ? "null" : "?");
}

/* A scalar behind a pointer: in text, with what the call changed it to. */
static void put_referent(struct printer *printer, const struct layout *layout,
			 const struct record *before, const struct record *after)
{
	put_if_text(printer, "[");
	if (!printer->json && before && after && before->values[0] != after->values[0]) {
		put_record(printer, layout, before, false);
		put(printer, layout->shape == SHAPE_OFFSET ? "] => [" : " => ");
	}
	/* JSON has one value: where a transfer began, or the length that was returned. */
	if (before && (!after || (printer->json && layout->shape == SHAPE_OFFSET)))
		after = before;
	put_record(printer, layout, after, true);
	put_if_text(printer, "]");
}

static void put_struct(struct printer *printer, const struct layout *layout, const struct arg *arg)
{
	struct cursor in = bytes_cursor(arg->in);
	struct cursor out = bytes_cursor(arg->out);
	struct record before;
	struct record after;
	bool has_before = arg->in.data && record_take(&in, layout, &before);
	bool has_after = arg->out.data && record_take(&out, layout, &after);

	before.unknown = in.left ? (uint32_t)cursor_varint(&in) : 0;
	after.unknown = out.left ? (uint32_t)cursor_varint(&out) : 0;
	/* What is left of a timeout goes with the result. */
	if (has_before && printer->event->call.row->classes & CLASS_WAIT)
		has_after = false;
	if (!has_before && !has_after)
		put_damaged(printer);
	else if (layout->shape == SHAPE_SCALAR || layout->shape == SHAPE_OFFSET)
		put_referent(printer, layout, has_before ? &before : NULL,
			     has_after ? &after : NULL);
	else
		put_record(printer, layout, has_after ? &after : &before, has_after);
}

static void put_array(struct printer *printer, const struct call_arg *spec, const struct arg *arg)
{
	const struct layout *layout = layout_by_id(spec->detail);
	/* In text, poll's revents go with the result. */
	bool at_exit = !arg->in.data || (printer->json && arg->out.size);
	struct cursor cursor = bytes_cursor(at_exit ? arg->out : arg->in);
	struct record record;
	size_t count = 0;

	put(printer, "[");
	while (record_take(&cursor, layout, &record) && put_item(printer, count++))
		put_record(printer, layout, &record, at_exit);
	put_unreadable_rest(printer, count, spec->link ? arg[spec->link].value : spec->count);
	put(printer, "]");
}

static void put_fd_list(struct printer *printer, struct cursor cursor)
{
	put(printer, "[");
	while (cursor.left) {
		put_inner_fd(printer, (int)cursor_varint(&cursor));
		if (cursor.left)
			put(printer, printer->json ? "," : " ");
	}
	put(printer, "]");
}

static void put_fd_set(struct printer *printer, const struct arg *arg)
{
	if (!printer->json) {
		put_fd_list(printer, bytes_cursor(arg->in));
		return;
	}
	put(printer, "{\"fds\":");
	put_fd_list(printer, bytes_cursor(arg->in));
	if (arg->out.data) {
		put_key(printer, "ready");
		put_fd_list(printer, bytes_cursor(arg->out));
	}
	put(printer, "}");
}

/* The length that the argument's `link` gives it; for a socklen_t, the one returned. */
static uint64_t linked_length(const struct call_event *call, size_t index)
{
	size_t link = index + call->row->args[index].link;
	struct cursor cursor = bytes_cursor(call->args[link].out);
	struct record length = {0};

	if (call->row->args[link].kind != ARG_STRUCT)
		return call->args[link].value;
	record_take(&cursor, layout_by_id(LAYOUT_socklen), &length);
	return length.values[0];
}

/* An argument whose target was copied. */
static void put_contents(struct printer *printer, size_t index, const struct call_arg *spec)
{
	const struct call_event *call = &printer->event->call;
	const struct arg *arg = &call->args[index];
	struct bytes bytes = arg->out.data ? arg->out : arg->in;
	struct cursor cursor = bytes_cursor(bytes);
	uint64_t filled = arg->out.data ? (uint64_t)call->ret : UINT64_MAX;

	switch (spec->kind) {
	case ARG_STRING_LIST:
		put_string_list(printer, cursor);
		break;
	case ARG_ENVIRONMENT:
		put_environment(printer, cursor);
		break;
	case ARG_BUFFER:
		put_string(printer, bytes.data, bytes.size, printer->limit,
			   bytes.size < filled && bytes.size < linked_length(call, index));
		break;
	case ARG_IOVEC:
		put_vector(printer, vector_take(&cursor), linked_length(call, index), filled,
			   arg->out.data || spec->traits & TRAIT_IN);
		break;
	case ARG_STRUCT:
		put_struct(printer, layout_by_id(spec->detail), arg);
		break;
	case ARG_ARRAY:
		put_array(printer, spec, arg);
		break;
	case ARG_DIRENTS:
		put_dirents(printer, cursor);
		break;
	case ARG_SOCKADDR:
		put_sockaddr(printer, bytes.data, bytes.size);
		break;
	case ARG_SOCKOPT:
		put_sockopt(printer, bytes, linked_length(call, index));
		break;
	case ARG_MSGHDR:
	case ARG_MMSGHDR:
		put_messages(printer, spec, arg);
		break;
	case ARG_FD_SET:
		put_fd_set(printer, arg);
		break;
	case ARG_OFFSET_OUT:
		put_if_text(printer, "[");
		buffer_put_int(printer->out, (int64_t)cursor_le(&cursor, sizeof(int64_t)));
		put_if_text(printer, "]");
		break;
	default:
		put_text(printer, spec, bytes);
	}
}

static bool names_a_task(const struct call_arg *spec)
{
	return spec->kind == ARG_INT &&
	       (strcmp(spec->name, "pid") == 0 || strcmp(spec->name, "tid") == 0 ||
		strcmp(spec->name, "tgid") == 0);
}

/* Where strace has another form than iotrace's own lines. False if it has not. */
static bool put_ioctl_arg_as_strace(struct printer *printer, const struct call_arg *spec,
				    const struct arg *arg)
{
	const struct call_event *call = &printer->event->call;

	if (call->row->id != CALL_ioctl || arg != &call->args[2])
		return false;

	const char *request = constant_name(SET_ioctl, call->arch, call->args[1].value) ?: "";

	if (strcmp(request, "TCXONC") == 0)
		put_named(printer, SET_tty_flow, arg->value);
	else if (strcmp(request, "TCFLSH") == 0)
		put_named(printer, SET_tty_queue, arg->value);
	else if (spec->kind == ARG_ADDRESS && !*request)
		put_hex(printer, arg->value);
	else
		return false;
	return true;
}

void put_arg(struct printer *printer, size_t index)
{
	const struct call_event *call = &printer->event->call;
	const struct call_arg *spec = call_arg_at(call, index);
	const struct arg *arg = &call->args[index];

	if (printer->options->as_strace && put_ioctl_arg_as_strace(printer, spec, arg))
		return;
	if (printer->tasks && names_a_task(spec))
		put_pid(printer, (int64_t)arg->value);
	else if (spec->kind == ARG_DIRFD ||
		 (spec->kind == ARG_FD && (arg->file || !call->inner_fd_count)))
		put_fd(printer, arg, spec->kind == ARG_DIRFD);
	else if (spec->kind == ARG_HEX && printer->json && spec->traits & TRAIT_SOURCE_OFFSET)
		buffer_put_uint(printer->out, arg->value);
	else if (spec->kind == ARG_ADDRESS && (arg->in.data || arg->out.data))
		put_target(printer, spec, arg);
	else if (spec->kind < ARG_PATH)
		put_scalar(printer, spec->kind, spec->detail, arg->value);
	else if (arg->in.data || arg->out.data)
		put_contents(printer, index, spec);
	else
		put_pointer(printer, arg->value);
}

void put_json_args(struct printer *printer)
{
	const struct call_event *call = &printer->event->call;

	put(printer, "{");
	for (size_t i = 0, shown = 0; i < call->row->arg_count; i++) {
		const char *name = call->row->args[i].name;

		if (!arg_is_shown(call, i))
			continue;
		if (call->row->id == CALL_FOREIGN) {
			/* Its names come from the trace. */
			put_item(printer, shown);
			put_json_text(printer, name, strlen(name));
			put(printer, ":");
		} else {
			put_key(printer, name);
		}
		put_arg(printer, i);
		shown++;
	}
	put(printer, "}");
}

void json_put_args(struct buffer *out, const struct event *event,
		   const struct print_options *options)
{
	struct printer printer = printer_for(out, event, options, true);

	put_json_args(&printer);
}
