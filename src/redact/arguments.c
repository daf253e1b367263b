#include "redact/arguments.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "event/arguments.h"
#include "event/encoding.h"

/* Of a socket option this much is always recorded, since most are numbers. */
enum { SOCKOPT_BYTES = 16 };

static void put_blob(struct buffer *out, struct blob blob, size_t limit)
{
	size_t size = MIN(blob.size, limit);

	number_put(out, blob.data ? size + 1 : 0);
	if (blob.data)
		buffer_put(out, blob.data, size);
	else
		number_put(out, blob.address);
}

static void put_vector(const struct argument_redactor *redactor, struct buffer *out,
		       struct vector vector)
{
	uint32_t limit = redactor->string_limit;

	number_put(out, vector.count);
	for (size_t i = 0; i < vector.count && vector.elements.left; i++) {
		number_put(out, cursor_varint(&vector.elements));
		put_blob(out, blob_take(&vector.elements), i < element_limit(limit) ? limit : 0);
	}
}

static bool put_message(struct argument_redactor *redactor, struct buffer *out, struct cursor *in)
{
	struct message message;
	struct control control;

	if (!message_take(in, &message))
		return false;
	if (redactor->names && message.name.data) {
		redactor->scratch.size = 0;
		pseudonym_put_sockaddr(redactor->names, &redactor->scratch,
				       (const char *)message.name.data, message.name.size);
		message.name.data = (const uint8_t *)buffer_string(&redactor->scratch);
		message.name.size = redactor->scratch.size;
	}
	number_put(out, message.name_length);
	put_blob(out, message.name, SIZE_MAX);
	number_put(out, message.iov_length);
	put_vector(redactor, out, message.vector);
	number_put(out, message.control_length);
	number_put(out, message.control_count);
	for (size_t i = 0; i < message.control_count && control_take(&message.controls, &control);
	     i++) {
		number_put(out, control.length);
		number_put(out, control.level);
		number_put(out, control.type);
		put_blob(out, control.data,
			 redactor->drops_data && !control_has_fds(&control) ? 0 : SIZE_MAX);
	}
	number_put(out, message.flags);
	return true;
}

static void put_string_list(const struct argument_redactor *redactor, struct buffer *out,
			    struct cursor in)
{
	number_put(out, cursor_varint(&in));
	while (in.left && !in.failed) {
		bool was_cut = cursor_varint(&in);
		struct blob string = blob_take(&in);

		number_put(out, was_cut || !redactor->string_limit ||
					string.size > redactor->string_limit);
		put_blob(out, string, redactor->string_limit);
	}
}

static void put_entries(struct pseudonyms *names, struct buffer *out, struct cursor in)
{
	number_put(out, cursor_varint(&in));
	while (in.left && !in.failed) {
		char type = (char)cursor_le(&in, 1);
		const char *name = cursor_string(&in);

		if (!name)
			break;
		buffer_putc(out, type);
		pseudonym_put_path(names, out, name, strlen(name));
		buffer_putc(out, '\0');
	}
}

/* One more byte than the limit, whatever it is, makes the string show as cut. */
static void put_string(const struct argument_redactor *redactor, struct buffer *out,
		       const struct call_arg *spec, struct bytes bytes)
{
	if (!(spec->traits & TRAIT_WHOLE) && bytes.size > redactor->string_limit) {
		buffer_put(out, bytes.data, redactor->string_limit);
		buffer_putc(out, '?');
	} else if (redactor->names) {
		pseudonym_put_path(redactor->names, out, (const char *)bytes.data, bytes.size);
	} else {
		buffer_put(out, bytes.data, bytes.size);
	}
}

static struct bytes first_bytes(struct bytes bytes, size_t limit)
{
	return (struct bytes){bytes.data, (uint32_t)MIN(bytes.size, limit)};
}

/*
 * Whether a socket option is known to be a switch, a size or a state. Its length does not tell:
 * four bytes may as well be an address, a device's name or a key.
 */
static bool is_plain_option(const struct call_event *call)
{
	enum { LEVEL = 1, OPTION };
	static const struct {
		uint64_t level, option;
	} plain[] = {
		{SOL_SOCKET, SO_ERROR},	     {SOL_SOCKET, SO_TYPE},
		{SOL_SOCKET, SO_SNDBUF},     {SOL_SOCKET, SO_RCVBUF},
		{SOL_SOCKET, SO_REUSEADDR},  {SOL_SOCKET, SO_REUSEPORT},
		{SOL_SOCKET, SO_KEEPALIVE},  {SOL_SOCKET, SO_BROADCAST},
		{IPPROTO_TCP, TCP_NODELAY},  {IPPROTO_TCP, TCP_CORK},
		{IPPROTO_TCP, TCP_QUICKACK}, {IPPROTO_TCP, TCP_USER_TIMEOUT},
		{IPPROTO_TCP, TCP_KEEPIDLE}, {IPPROTO_TCP, TCP_KEEPINTVL},
		{IPPROTO_TCP, TCP_KEEPCNT},  {IPPROTO_IPV6, IPV6_V6ONLY},
	};

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (call->args[LEVEL].value == plain[i].level &&
		    call->args[OPTION].value == plain[i].option)
			return true;
	return false;
}

static struct bytes redact(struct argument_redactor *redactor, struct buffer *out,
			   const struct call_arg *spec, struct bytes bytes)
{
	struct cursor in = bytes_cursor(bytes);

	out->size = 0;
	switch (spec->kind) {
	case ARG_STRUCT:
	case ARG_ARRAY:
	case ARG_FD_SET:
	case ARG_OFFSET_OUT:
	case ARG_ENVIRONMENT:
		return bytes;
	case ARG_SOCKOPT:
		if (redactor->drops_data && bytes.size != sizeof(int))
			return (struct bytes){0};
		return first_bytes(bytes, MAX(redactor->string_limit, (size_t)SOCKOPT_BYTES));
	case ARG_STRING_OUT:
		/* Part of a link's target would be taken for the whole. */
		if (!(spec->traits & TRAIT_WHOLE) && bytes.size > redactor->string_limit)
			return (struct bytes){0};
		put_string(redactor, out, spec, bytes);
		break;
	case ARG_PATH:
	case ARG_STRING:
		put_string(redactor, out, spec, bytes);
		break;
	case ARG_STRING_LIST:
		put_string_list(redactor, out, in);
		break;
	case ARG_IOVEC:
		put_vector(redactor, out, vector_take(&in));
		break;
	case ARG_MSGHDR:
		put_message(redactor, out, &in);
		break;
	case ARG_MMSGHDR:
		for (bool more = in.left; more; more = put_message(redactor, out, &in) && in.left)
			number_put(out, cursor_varint(&in));
		break;
	case ARG_DIRENTS:
		if (!redactor->names)
			return bytes;
		put_entries(redactor->names, out, in);
		break;
	case ARG_SOCKADDR:
		if (!redactor->names)
			return bytes;
		pseudonym_put_sockaddr(redactor->names, out, (const char *)bytes.data, bytes.size);
		break;
	default: /* a buffer, or the bytes of a kind that only a later release knows */
		return first_bytes(bytes, redactor->string_limit);
	}

	const char *data = buffer_string(out);

	return (struct bytes){(const uint8_t *)data, (uint32_t)out->size};
}

void redact_arguments(struct argument_redactor *redactor, struct call_event *call)
{
	for (size_t i = 0; i < call->row->arg_count; i++) {
		const struct call_arg *spec = call_arg_at(call, i);
		struct arg *arg = &call->args[i];

		if (spec->kind == ARG_SOCKOPT && redactor->drops_data && !is_plain_option(call))
			arg->in = arg->out = (struct bytes){0};
		if (arg->in.data)
			arg->in = redact(redactor, &redactor->bytes[i][0], spec, arg->in);
		if (arg->out.data)
			arg->out = redact(redactor, &redactor->bytes[i][1], spec, arg->out);
	}
}

void argument_redactor_deinit(struct argument_redactor *redactor)
{
	for (size_t i = 0; i < CALL_MAX_ARGS; i++) {
		buffer_deinit(&redactor->bytes[i][0]);
		buffer_deinit(&redactor->bytes[i][1]);
	}
	buffer_deinit(&redactor->scratch);
}
