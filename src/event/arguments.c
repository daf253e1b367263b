#include "event/arguments.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/sysmacros.h>

#include "event/encoding.h"
#include "event/layout.h"

/* x86's values. aarch64 has the same four bits in another order. */
enum {
	X86_DIRECT = 040000,
	X86_LARGEFILE = 0100000,
	X86_DIRECTORY = 0200000,
	X86_NOFOLLOW = 0400000,
	X86_CREAT_FLAGS = 01101, /* O_WRONLY | O_CREAT | O_TRUNC */
};

/* The argument of the row with this trait, or -1. */
static int find_trait(const struct call *row, enum arg_trait trait)
{
	for (size_t i = 0; i < row->arg_count; i++)
		if (row->args[i].traits & trait)
			return (int)i;
	return -1;
}

static const struct variant *variant_at(const struct call_event *call, size_t index)
{
	size_t selector = index + call->row->args[index].link;

	return constant_variant(call->row->args[selector].detail, call->arch,
				call->args[selector].value);
}

const struct variant *call_variant(const struct call_event *call)
{
	for (size_t i = 0; i < call->row->arg_count; i++)
		if (call->row->args[i].kind == ARG_VARIANT)
			return variant_at(call, i);
	return NULL;
}

const struct call_arg *call_arg_at(const struct call_event *call, size_t index)
{
	static const struct call_arg raw = {.name = "arg", .kind = ARG_BUFFER};
	const struct call_arg *arg = &call->row->args[index];

	if (arg->kind != ARG_VARIANT)
		return arg;
	arg = &variant_at(call, index)->arg;
	/* A later release knew this command and copied its struct, so the address was not stored.
	 */
	if (arg->kind == ARG_ADDRESS && (call->args[index].in.data || call->args[index].out.data))
		return &raw;
	return arg;
}

enum op call_op(const struct call_event *call)
{
	const struct variant *variant = call->row->op == OP_OTHER ? call_variant(call) : NULL;

	return variant ? variant->op : call->row->op;
}

enum result_kind call_result_kind(const struct call_event *call)
{
	const struct variant *variant = call->row->op == OP_OTHER ? call_variant(call) : NULL;

	return variant && call->row->result != RET_ADDRESS ? variant->result : call->row->result;
}

/* Sums over the messages of an ARG_MMSGHDR: the bytes moved, or else the room in their iovecs. */
static int64_t sum_messages(struct bytes bytes, bool moved)
{
	struct cursor cursor = bytes_cursor(bytes);
	struct message message;
	uint64_t total = 0;

	while (cursor.left) {
		uint64_t length = cursor_varint(&cursor);

		if (!message_take(&cursor, &message))
			return NONE;
		total += MIN(moved ? length : message.vector.total, INT64_MAX - total);
	}
	return bytes.data ? (int64_t)total : NONE;
}

int64_t call_requested(const struct call_event *call)
{
	int index = find_trait(call->row, TRAIT_REQUEST);

	if (index < 0)
		return NONE;

	const struct arg *arg = &call->args[index];
	struct cursor cursor = bytes_cursor(arg->in);
	struct message message;

	switch (call->row->args[index].kind) {
	case ARG_IOVEC:
		message.vector = vector_take(&cursor);
		if (cursor.failed || message.vector.count < arg[call->row->args[index].link].value)
			return NONE;
		return (int64_t)message.vector.total;
	case ARG_MSGHDR:
		if (!message_take(&cursor, &message) || message.vector.count != message.iov_length)
			return NONE;
		return (int64_t)message.vector.total;
	case ARG_MMSGHDR:
		return sum_messages(arg->in, false);
	default:
		return (int64_t)MIN(arg->value, (uint64_t)INT64_MAX);
	}
}

int64_t call_bytes_moved(const struct call_event *call)
{
	const struct call *row = call->row;

	if (!(call->flags & CALL_RETURNED) || call->error || call->ret < 0)
		return NONE;
	if (row->result != RET_BYTES) {
		int index = find_trait(row, TRAIT_REQUEST);

		return index < 0 ? NONE : sum_messages(call->args[index].out, true);
	}
	if (row->op == OP_READ && row->classes & CLASS_NETWORK) {
		/* With MSG_TRUNC the result is the datagram's size, not what fitted. */
		int64_t room = call_requested(call);

		return room == NONE ? call->ret : MIN(room, call->ret);
	}
	return call->ret;
}

/* Decodes an ARG_STRUCT's bytes. NULL if they are missing or damaged. */
static const struct layout *take_struct(const struct call_arg *arg, struct bytes bytes,
					struct record *record)
{
	const struct layout *layout = layout_by_id(arg->detail);
	struct cursor cursor = bytes_cursor(bytes);

	return arg->kind == ARG_STRUCT && record_take(&cursor, layout, record) ? layout : NULL;
}

int64_t call_given_offset(const struct call_event *call, enum arg_role role)
{
	int index = find_trait(call->row,
			       role == ROLE_TARGET ? TRAIT_TARGET_OFFSET : TRAIT_SOURCE_OFFSET);
	struct record record = {0};

	if (index < 0)
		return NONE;
	if (call->row->args[index].kind != ARG_STRUCT)
		record.values[0] = call->args[index].value;
	else if (!take_struct(&call->row->args[index], call->args[index].in, &record))
		return NONE;
	return MAX((int64_t)record.values[0], (int64_t)NONE);
}

/* The call's AT_* flags. Other flags, such as fanotify_mark's, use the same bits differently. */
static uint64_t at_flags(const struct call_event *call)
{
	int index = call_arg_index(call->row, "flags");

	if (index < 0 || call->row->args[index].kind != ARG_NAMED)
		return 0;
	switch (call->row->args[index].detail) {
	case SET_at:
	case SET_unlinkat:
	case SET_execveat:
	case SET_handle_at:
	case SET_faccessat:
	case SET_statx_flags:
	case SET_open_tree:
		return call->args[index].value;
	default:
		return 0;
	}
}

bool call_follows_link(const struct call_event *call, enum arg_role role)
{
	unsigned properties = call->row->properties;

	if (properties & PROPERTY_FOLLOW_FLAG)
		return role == ROLE_SOURCE && at_flags(call) & AT_SYMLINK_FOLLOW;
	return !(properties & PROPERTY_NO_FOLLOW) && !(at_flags(call) & AT_SYMLINK_NOFOLLOW);
}

static uint32_t move_bit(uint32_t flags, uint32_t from, uint32_t to)
{
	return flags & from ? to : 0;
}

uint32_t open_flags_from_arch(enum arch arch, uint32_t flags)
{
	if (arch != ARCH_AARCH64)
		return flags;
	return (flags & ~(X86_DIRECT | X86_LARGEFILE | X86_DIRECTORY | X86_NOFOLLOW)) |
	       move_bit(flags, X86_DIRECT, X86_DIRECTORY) |
	       move_bit(flags, X86_DIRECTORY, X86_DIRECT) |
	       move_bit(flags, X86_LARGEFILE, X86_NOFOLLOW) |
	       move_bit(flags, X86_NOFOLLOW, X86_LARGEFILE);
}

/* The bits swap in pairs, so the conversion is its own inverse. */
uint32_t open_flags_to_arch(enum arch arch, uint32_t flags)
{
	return open_flags_from_arch(arch, flags);
}

uint32_t call_open_flags(const struct call_event *call)
{
	struct record how = {0};

	if (call->row->id == CALL_creat)
		return X86_CREAT_FLAGS;
	if (call->row->op != OP_OPEN && call->row->id != CALL_mq_open)
		return 0;
	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *arg = &call->row->args[i];

		if (arg->kind == ARG_NAMED && arg->detail == SET_open)
			return open_flags_from_arch(call->arch, (uint32_t)call->args[i].value);
		if (arg->detail == LAYOUT_open_how && take_struct(arg, call->args[i].in, &how))
			return open_flags_from_arch(call->arch, (uint32_t)how.values[0]);
	}
	return 0;
}

bool call_stat_facts(const struct call_event *call, struct stat_facts *facts)
{
	const struct layout *layout = NULL;
	struct record record;

	if (!(call->row->classes & CLASS_STAT))
		return false;
	for (size_t i = 0; i < call->row->arg_count && !layout; i++)
		layout = take_struct(&call->row->args[i], call->args[i].out, &record);
	if (!layout)
		return false;

#define GET(name) record_get(&record, layout, name)
	if (call->row->id == CALL_statx)
		*facts = (struct stat_facts){
			.device = makedev(GET("stx_dev_major"), GET("stx_dev_minor")),
			.inode = GET("stx_ino"),
			.rdev = makedev(GET("stx_rdev_major"), GET("stx_rdev_minor")),
			.size = GET("stx_size"),
			.mode = (uint32_t)GET("stx_mode"),
		};
	else
		*facts = (struct stat_facts){
			.device = GET("st_dev"),
			.inode = GET("st_ino"),
			.rdev = GET("st_rdev"),
			.size = GET("st_size"),
			.mode = (uint32_t)GET("st_mode"),
		};
#undef GET
	return true;
}

bool call_next_dir_entry(const struct call_event *call, size_t *position, struct dir_entry *entry)
{
	if (call->row->arg_count < 2 || call->row->args[1].kind != ARG_DIRENTS)
		return false;

	struct cursor cursor = bytes_cursor(call->args[1].out);

	if (*position)
		cursor_bytes(&cursor, *position);
	else
		cursor_varint(&cursor);
	entry->type = (uint8_t)cursor_le(&cursor, 1);
	entry->name = cursor_string(&cursor);
	if (cursor.failed)
		return false;
	entry->name_size = strlen(entry->name);
	*position = call->args[1].out.size - cursor.left;
	return true;
}

bool call_lock_facts(const struct call_event *call, struct lock_facts *facts)
{
	const struct variant *variant = call_variant(call);
	struct record lock = {0};

	if (!variant || variant->op != OP_LOCK ||
	    !take_struct(&variant->arg, call->args[2].in, &lock))
		return false;
	*facts = (struct lock_facts){
		.type = (int)lock.values[0],
		.whence = (int)lock.values[1],
		.start = (int64_t)lock.values[2],
		.length = (int64_t)lock.values[3],
	};
	return true;
}

struct fd_visitor {
	void (*visit)(void *context, int fd, bool is_new);
	void *context;
};

static void visit_fd(const struct fd_visitor *visitor, uint64_t fd, bool is_new)
{
	if (fd <= INT_MAX)
		visitor->visit(visitor->context, (int)fd, is_new);
}

static void visit_records(const struct fd_visitor *visitor, struct cursor cursor,
			  const struct layout *layout)
{
	struct record record = {0};

	/* Each layout that has an fd starts with it. */
	if (layout->fields[0].kind == ARG_FD)
		while (cursor.left && record_take(&cursor, layout, &record))
			visit_fd(visitor, record.values[0], layout->fields[0].is_new);
}

static void visit_messages(const struct fd_visitor *visitor, struct cursor cursor, bool several,
			   bool received)
{
	struct message message;
	struct control control;

	while (cursor.left) {
		if (several)
			cursor_varint(&cursor);
		if (!message_take(&cursor, &message))
			return;
		while (message.control_count-- && control_take(&message.controls, &control)) {
			struct cursor fds = cursor_over(control.data.data, control.data.size);

			while (control_has_fds(&control) && fds.left >= sizeof(int))
				visit_fd(visitor, cursor_le(&fds, sizeof(int)), received);
		}
	}
}

void call_visit_inner_fds(const struct call_event *call, bool at_exit,
			  void (*visit)(void *context, int fd, bool is_new), void *context)
{
	const struct fd_visitor visitor = {visit, context};

	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *arg = call_arg_at(call, i);
		struct cursor cursor = bytes_cursor(at_exit ? call->args[i].out : call->args[i].in);

		switch (arg->kind) {
		case ARG_FD:
			if (!at_exit && call->row->args[i].kind == ARG_VARIANT)
				visit_fd(&visitor, call->args[i].value, false);
			break;
		case ARG_STRUCT:
		case ARG_ARRAY:
			visit_records(&visitor, cursor, layout_by_id(arg->detail));
			break;
		case ARG_MSGHDR:
		case ARG_MMSGHDR:
			visit_messages(&visitor, cursor, arg->kind == ARG_MMSGHDR, at_exit);
			break;
		case ARG_FD_SET:
			while (cursor.left)
				visit_fd(&visitor, cursor_varint(&cursor), false);
			break;
		default:
			break;
		}
	}
}
