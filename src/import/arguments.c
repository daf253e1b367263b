#include "import/arguments.h"

#include "event/arguments.h"
#include "import/compound.h"
#include "import/values.h"

/* The place of an argument's bytes while their buffer may still move. */
struct stored_range {
	struct bytes *bytes;
	size_t start, size;
};

/* Calls such as clone name their arguments, and put them in an order of their own. */
static size_t split(const struct call *row, struct span list, struct span items[CALL_MAX_ARGS])
{
	struct span item;
	size_t count = 0;

	for (; count < CALL_MAX_ARGS && span_take_item(&list, &item); count++) {
		struct span value = item;
		struct span name = span_take_word(&value);

		if (!span_take(&value, "=")) {
			items[count] = item;
			continue;
		}
		span_take(&name, "child_");
		for (size_t i = 0; i < row->arg_count; i++)
			if (span_is(name, row->args[i].name))
				items[i] = value;
	}
	return count;
}

/*
 * On a shared stream the bytes that a write sends follow its count, as in `write(1, "42", 242`.
 * Takes their leading digits off the count again.
 */
static uint64_t count_before_output(struct span count, struct span data)
{
	struct span digits = count, echo = data;
	uint64_t value;

	span_take_digits(&digits, 10, &value);
	digits = (struct span){count.at, digits.at};
	span_take_digits(&echo, 10, &(uint64_t){0});

	size_t size = (size_t)(echo.at - data.at);

	if (size && size < span_size(digits) && memcmp(digits.end - size, data.at, size) == 0) {
		digits.end -= size;
		span_take_digits(&digits, 10, &value);
	}
	return value;
}

static void mend_count(struct call_event *call, const struct argument_text *text,
		       const struct span *items, size_t index)
{
	const struct arg *data = &call->args[index];
	uint64_t *count = &call->args[index + 1].value;
	struct span rest = items[index + 1], string = items[index];

	span_take_digits(&rest, 10, &(uint64_t){0});
	if (span_take_last(&string, "\""))
		*count = data->in.size;
	else if (text->interrupted || rest.at < rest.end)
		*count = count_before_output(
			items[index + 1],
			(struct span){(const char *)data->in.data,
				      (const char *)data->in.data + data->in.size});
}

/* Whether the text shows the bytes as they were at the entry, or at the exit. */
static bool is_shown(const struct call_arg *arg, const struct argument_text *text, bool at_exit)
{
	if (!at_exit)
		return arg->traits & (TRAIT_IN | TRAIT_REQUEST);
	if (!text->result || !text->result->returned || text->result->value < 0)
		return false;
	/* What a poll or select changes is only in the remark after its result. */
	if (arg->traits & TRAIT_IN && arg->kind != ARG_MMSGHDR)
		return arg->traits & TRAIT_OUT && arg->kind == ARG_STRUCT &&
		       !layout_by_id(arg->detail)->fields[0].name[0];
	return arg->traits & TRAIT_OUT || arg->kind == ARG_MMSGHDR;
}

/* strace writes the rest of a call's arguments only when it returns. */
static void mark_lacking(struct call_event *call, size_t index)
{
	const struct call_arg *arg = &call->row->args[index];

	call->flags |= CALL_LACKS_ARG << index;
	if (arg->kind == ARG_FD || arg->kind == ARG_OFFSET)
		call->args[index].value = (uint64_t)NONE;
}

size_t arguments_parse(struct call_event *call, const struct argument_text *text,
		       struct buffer *store, struct log_view *view)
{
	struct span items[CALL_MAX_ARGS] = {0};
	struct stored_range ranges[2 * CALL_MAX_ARGS];
	struct encoder encoder = {.out = store, .view = view, .arch = call->arch};
	size_t count = split(call->row, text->text, items), range_count = 0;

	store->size = 0;
	buffer_reserve(store, 1); /* so that even no bytes have an address */
	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *arg = call_arg_at(call, i);
		struct arg *to = &call->args[i];

		*to = (struct arg){.file = to->file};
		call->flags &= ~(CALL_LACKS_ARG << i);
		if (!span_size(items[i]) && !(text->result && text->result->returned))
			mark_lacking(call, i);
		if (!items[i].at)
			continue;
		to->value = value_of_kind(items[i], arg->kind < ARG_PATH ? arg->kind : ARG_ADDRESS,
					  arg->detail, call->arch);
		if (arg->kind == ARG_FD || arg->kind == ARG_DIRFD)
			log_view_note_argument(view, items[i]);
		for (int at_exit = 0; arg->kind >= ARG_PATH && at_exit <= 1; at_exit++) {
			size_t start = store->size;

			encoder.at_exit = at_exit;
			encoder.sizes_only = !at_exit && !(arg->traits & TRAIT_IN);
			if (!is_shown(arg, text, at_exit) ||
			    !encode_argument(&encoder, arg, items[i]))
				continue;
			ranges[range_count++] = (struct stored_range){at_exit ? &to->out : &to->in,
								      start, store->size - start};
			to->value = MAX(to->value, (uint64_t)1);
		}
	}
	for (size_t i = 0; i < range_count; i++)
		*ranges[i].bytes = (struct bytes){(const uint8_t *)store->data + ranges[i].start,
						  (uint32_t)ranges[i].size};
	for (size_t i = 0; i + 1 < call->row->arg_count; i++)
		if (call->row->args[i].kind == ARG_BUFFER && call->args[i].in.data)
			mend_count(call, text, items, i);
	return count;
}

struct span arguments_before_output(const struct call *row, struct span text)
{
	struct span list = text, item;

	/* strace stops before the first argument that the call fills. */
	for (size_t i = 0; i < row->arg_count && span_take_item(&list, &item); i++)
		if ((row->args[i].traits & (TRAIT_IN | TRAIT_OUT)) == TRAIT_OUT)
			return (struct span){text.at, item.at};
	return text;
}
