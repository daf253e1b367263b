/* Iovecs and messages. */
#include <errno.h>

#include "print/printer.h"

void put_vector(struct printer *printer, struct vector vector, uint64_t count, uint64_t filled,
		bool has_data)
{
	put(printer, "[");
	for (size_t i = 0; i < vector.count && put_item(printer, i); i++) {
		uint64_t length = cursor_varint(&vector.elements);
		uint64_t used = MIN(length, filled);
		struct blob base = blob_take(&vector.elements);

		put(printer, "{");
		if (has_data || !base.data)
			put_key(printer, "iov_base");
		if (!base.data)
			put_pointer(printer, base.address);
		else if (has_data)
			put_string(printer, base.data, base.size, printer->limit, base.size < used);
		put_uint_member(printer, "iov_len", length);
		put(printer, "}");
		filled -= used;
	}
	put_unreadable_rest(printer, vector.count, count);
	put(printer, "]");
}

/* `name_room` is the msg_namelen that the call was given. */
static void put_message(struct printer *printer, const struct message *message, uint64_t name_room,
			uint64_t filled)
{
	bool faulted = printer->event->call.error == EFAULT;

	put(printer, "{");
	put_key(printer, "msg_name");
	if (message->name.data)
		put_sockaddr(printer, message->name.data, message->name.size);
	else
		put_pointer(printer, message->name.address);
	put_key(printer, "msg_namelen");
	if (name_room != message->name_length && !printer->json) {
		buffer_put_uint(printer->out, name_room);
		put(printer, " => ");
	}
	buffer_put_uint(printer->out, message->name_length);
	if (message->flags & MESSAGE_IOV_IS_NULL) {
		put_key(printer, "msg_iov");
		put_pointer(printer, 0);
	} else if (message->vector.count == message->iov_length || faulted) {
		put_key(printer, "msg_iov");
		put_vector(printer, message->vector, message->iov_length, filled, true);
	}
	put_uint_member(printer, "msg_iovlen", message->iov_length);
	if (message->control_count || (message->control_length && faulted)) {
		put_key(printer, "msg_control");
		put_controls(printer, message);
	}
	put_uint_member(printer, "msg_controllen", message->control_length);
	put_key(printer, "msg_flags");
	put_named(printer, SET_msg, (uint32_t)message->flags);
	put(printer, "}");
}

/* One message, from its entry and exit encodings. Returns whether the call got to it. */
static bool put_header(struct printer *printer, struct cursor *in, struct cursor *out,
		       bool receives, uint64_t moved)
{
	struct message before = {0};
	struct message after = {0};
	bool has_before = message_take(in, &before);
	bool has_after = message_take(out, &after);

	if (receives && has_after) {
		put_message(printer, &after, has_before ? before.name_length : after.name_length,
			    moved);
	} else if (!has_before) {
		put(printer, "{}");
	} else if (receives) {
		put(printer, "{");
		put_uint_member(printer, "msg_namelen", before.name_length);
		put(printer, "}");
	} else {
		put_message(printer, &before, before.name_length, UINT64_MAX);
	}
	return has_after;
}

void put_messages(struct printer *printer, const struct call_arg *spec, const struct arg *arg)
{
	struct cursor in = bytes_cursor(arg->in);
	struct cursor out = bytes_cursor(arg->out);
	bool receives = spec->traits & TRAIT_OUT;
	const struct cursor *shown = receives && arg->out.data ? &out : &in;

	if (spec->kind == ARG_MSGHDR) {
		put_header(printer, &in, &out, receives, (uint64_t)printer->event->call.ret);
		return;
	}
	put(printer, "[");
	for (size_t i = 0; shown->left && put_item(printer, i); i++) {
		uint64_t moved = cursor_varint(&out);

		cursor_varint(&in);
		put(printer, "{");
		put_key(printer, "msg_hdr");
		if (put_header(printer, &in, &out, receives, moved))
			put_uint_member(printer, "msg_len", moved);
		put(printer, "}");
	}
	put(printer, "]");
}
