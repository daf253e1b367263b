#include "import/compound.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include "event/encoding.h"
#include "import/values.h"

static uint64_t member_value(const struct encoder *encoder, struct span text, const char *name,
			     enum set_id names)
{
	return value_parse(span_member(text, name), names, encoder->arch);
}

static uint64_t field_value(struct encoder *encoder, const struct field *field, struct span text)
{
	switch (field->style) {
	case STYLE_SIGSET:
		return value_signal_set(text);
	case STYLE_WAIT_STATUS:
		return value_wait_status(text);
	case STYLE_EPOLL_DATA:
		return span_peek(text) == '{' ? member_value(encoder, text, "u64", SET_NONE)
					      : value_parse(text, SET_NONE, encoder->arch);
	default:
		if (field->kind == ARG_FD)
			log_view_note_argument(encoder->view, text);
		return value_of_kind(text, field->kind, field->names, encoder->arch);
	}
}

/* Sets the field that `item` names, or for a nested struct those that its items name. */
static void set_field(struct encoder *encoder, const struct layout *layout, struct record *record,
		      struct span item, size_t position)
{
	struct span value = item;
	struct span name = span_take_word(&value);

	/* Old versions of strace leave out the names in small structs. */
	if (!span_take(&value, "=")) {
		if (position < layout->count && span_peek(item) != '.') {
			record->values[position] =
				field_value(encoder, &layout->fields[position], item);
			record->unknown &= ~(1U << position);
		}
		return;
	}
	for (size_t i = 0; i < layout->count; i++) {
		const struct field *field = &layout->fields[i];

		if (strncmp(field->name, name.at, span_size(name)) != 0)
			continue;

		const char *rest = field->name + span_size(name);

		if (*rest && *rest != '.')
			continue;
		record->values[i] =
			field_value(encoder, field, *rest ? span_member(value, rest + 1) : value);
		record->unknown &= ~(1U << i);
	}
}

static bool put_record(struct encoder *encoder, const struct layout *layout, struct span text)
{
	struct record record = {0};
	struct span list = span_inside(text), item;

	if (!layout->fields[0].name[0]) {
		record.values[0] = field_value(encoder, &layout->fields[0], text);
	} else if (span_peek(text) == '{') {
		bool abridged = span_find(text, "...}");

		for (size_t i = 0; i < layout->count; i++)
			if (abridged || layout->fields[i].shown != SHOWN_UNLESS_ZERO)
				record.unknown |= 1U << i;
		for (size_t position = 0; span_take_item(&list, &item); position++)
			set_field(encoder, layout, &record, item, position);
	} else if (layout->shape == SHAPE_DATE && span_starts(text, "UTIME_")) {
		record.values[1] = value_parse(text, SET_NONE, encoder->arch);
	} else {
		return false;
	}
	record_put(encoder->out, layout, &record);
	encoder->unknown_fields = record.unknown;
	return true;
}

/* A value that the call changes is written "[1] => [2]" or "[1 => 2]". */
static bool put_struct(struct encoder *encoder, const struct layout *layout, struct span text)
{
	if (layout->fields[0].name[0]) {
		bool shown = put_record(encoder, layout, text);

		if (shown && encoder->unknown_fields)
			number_put(encoder->out, encoder->unknown_fields);
		return shown;
	}
	if (span_peek(text) != '[' && span_peek(text) != '~')
		return false;
	if (layout->shape == SHAPE_BARE)
		return put_record(encoder, layout, text);

	const char *arrow = encoder->at_exit ? span_find(text, "=> ") : NULL;

	if (arrow)
		text.at = arrow + strlen("=> ");
	span_take(&text, "[");
	return put_record(encoder, layout, text);
}

static bool put_array(struct encoder *encoder, const struct layout *layout, struct span text)
{
	struct span list = span_inside(text), item;

	while (span_take_item(&list, &item) && span_peek(item) != '.')
		if (!put_record(encoder, layout, item))
			return false;
	return span_peek(text) == '[';
}

/* The items of a list, but for a final "...". */
static size_t count_items(struct span text)
{
	struct span list = span_inside(text), item;
	size_t count = 0;

	while (span_take_item(&list, &item) && span_peek(item) != '.')
		count++;
	return count;
}

static void put_blob(struct buffer *out, const struct buffer *bytes, bool known, uint64_t address)
{
	number_put(out, known ? bytes->size + 1 : 0);
	if (known)
		buffer_put(out, bytes->data, bytes->size);
	else
		number_put(out, address);
}

static bool put_strings(struct encoder *encoder, struct span text)
{
	AUTO_BUFFER struct buffer string = {0};
	struct span list = span_inside(text), item;
	size_t count = count_items(text);

	number_put(encoder->out, count);
	for (; count && span_take_item(&list, &item); count--) {
		bool cut = false;

		string.size = 0;

		bool known = span_put_string(item, &string, &cut);

		number_put(encoder->out, cut);
		put_blob(encoder->out, &string, known, value_parse(item, SET_NONE, encoder->arch));
	}
	return span_peek(text) == '[';
}

static bool put_environment(struct encoder *encoder, struct span text)
{
	const char *comment = span_starts(text, "[\"") ? NULL : span_find(text, "/* ");
	uint64_t count = count_items(text);

	if (comment)
		span_take_digits(&(struct span){comment + 3, text.end}, 10, &count);
	number_put(encoder->out, value_of_kind(text, ARG_ADDRESS, SET_NONE, encoder->arch));
	number_put(encoder->out, count);
	return comment || span_peek(text) == '[';
}

/* A list that strace has shortened has no known total, and so is left out. */
static bool put_vector(struct encoder *encoder, struct span text)
{
	AUTO_BUFFER struct buffer data = {0};
	struct span list = span_inside(text), item, base, length;
	size_t count = count_items(text);

	if (span_peek(text) != '[' || count > VECTOR_MAX || span_take_last(&text, "...]"))
		return false;
	number_put(encoder->out, count);
	for (; count && span_take_item(&list, &item); count--) {
		item = span_inside(item);
		span_take_item(&item, &base);
		span_take_item(&item, &length);
		span_take(&base, "iov_base=");
		span_take(&length, "iov_len=");
		data.size = 0;

		bool known = encoder->sizes_only || span_put_string(base, &data, NULL);

		number_put(encoder->out, value_parse(length, SET_NONE, encoder->arch));
		put_blob(encoder->out, &data, known,
			 value_of_kind(base, ARG_ADDRESS, SET_NONE, encoder->arch));
	}
	return true;
}

static bool put_dirents(struct encoder *encoder, struct span text)
{
	struct span list = span_inside(text), item;

	number_put(encoder->out, 1);
	while (span_take_item(&list, &item)) {
		buffer_putc(encoder->out,
			    (char)member_value(encoder, item, "d_type", SET_dirent_type));
		if (!span_put_string(span_member(item, "d_name"), encoder->out, NULL))
			return false;
		buffer_putc(encoder->out, '\0');
	}
	return span_peek(text) == '[';
}

/* Every version writes the port as htons(N), and the address or path as the first string. */
static bool put_sockaddr(const struct encoder *encoder, struct buffer *out, struct span text)
{
	AUTO_BUFFER struct buffer string = {0};
	uint64_t family = member_value(encoder, text, "sa_family", SET_family), port;
	const char *quote = span_find(text, "\""), *htons_at = span_find(text, "htons(");
	uint8_t address[sizeof(struct in6_addr)];

	if (quote)
		span_put_string((struct span){quote, text.end}, &string, NULL);
	if (family == AF_UNIX) {
		buffer_put_le(out, family, sizeof(sa_family_t));
		if (quote && quote[-1] == '@')
			buffer_putc(out, '\0');
		buffer_put(out, string.data, MIN(string.size, sizeof(struct sockaddr_un)));
		return true;
	}
	if (!htons_at || inet_pton((int)family, buffer_string(&string), address) != 1)
		return false;
	span_take_digits(&(struct span){htons_at + strlen("htons("), text.end}, 10, &port);
	buffer_put_le(out, family, sizeof(sa_family_t));
	buffer_put_le(out, htons((uint16_t)port), sizeof(in_port_t));
	if (family == AF_INET) {
		buffer_put(out, address, sizeof(struct in_addr));
		return true;
	}
	buffer_put_le(out, 0, sizeof(uint32_t));
	buffer_put(out, address, sizeof(address));
	buffer_put_le(out, member_value(encoder, text, "sin6_scope_id", SET_NONE),
		      sizeof(uint32_t));
	return true;
}

/* Of control messages, only the data of SCM_RIGHTS is kept. */
static void put_controls(struct encoder *encoder, struct span text)
{
	AUTO_BUFFER struct buffer fds = {0};
	struct span list = span_inside(text), item, fd;
	size_t count = encoder->sizes_only ? 0 : count_items(text);

	number_put(encoder->out, count);
	for (; count && span_take_item(&list, &item); count--) {
		struct span type = span_member(item, "cmsg_type");
		struct span data = span_inside(span_member(item, "cmsg_data"));
		bool rights = span_is(type, "SCM_RIGHTS");

		for (fds.size = 0; rights && span_take_item(&data, &fd) && span_peek(fd) != '.';) {
			log_view_note_argument(encoder->view, fd);
			buffer_put_le(&fds, value_parse(fd, SET_NONE, encoder->arch), sizeof(int));
		}
		number_put(encoder->out, member_value(encoder, item, "cmsg_len", SET_NONE));
		number_put(encoder->out,
			   member_value(encoder, item, "cmsg_level", SET_socket_level));
		number_put(encoder->out, rights ? SCM_RIGHTS
					 : span_is(type, "SCM_CREDENTIALS")
						 ? SCM_CREDENTIALS
						 : value_parse(type, SET_NONE, encoder->arch));
		put_blob(encoder->out, &fds, true, 0);
	}
}

static bool put_message(struct encoder *encoder, struct span text)
{
	AUTO_BUFFER struct buffer name = {0};
	struct span name_text = span_member(text, "msg_name");
	bool has_name = !encoder->sizes_only && put_sockaddr(encoder, &name, name_text);

	number_put(encoder->out, member_value(encoder, text, "msg_namelen", SET_NONE));
	put_blob(encoder->out, &name, has_name,
		 value_of_kind(name_text, ARG_ADDRESS, SET_NONE, encoder->arch));
	number_put(encoder->out, member_value(encoder, text, "msg_iovlen", SET_NONE));
	if (!put_vector(encoder, span_member(text, "msg_iov")))
		return false;
	number_put(encoder->out, member_value(encoder, text, "msg_controllen", SET_NONE));
	put_controls(encoder, span_member(text, "msg_control"));
	number_put(encoder->out, member_value(encoder, text, "msg_flags", SET_msg));
	return true;
}

static bool put_messages(struct encoder *encoder, struct span text)
{
	struct span list = span_inside(text), item;

	while (span_take_item(&list, &item)) {
		number_put(encoder->out,
			   encoder->at_exit ? member_value(encoder, item, "msg_len", SET_NONE) : 0);
		if (!put_message(encoder, span_member(item, "msg_hdr")))
			return false;
	}
	return span_peek(text) == '[';
}

static bool put_fd_set(struct encoder *encoder, struct span text)
{
	struct span list = span_inside(text);
	uint64_t fd;

	for (struct span item = list; span_take_digits(&list, 10, &fd); item = list) {
		log_view_note_argument(encoder->view, item);
		number_put(encoder->out, fd);
		span_take_note(&list);
		span_skip_blanks(&list);
	}
	return span_peek(text) == '[';
}

static bool put_bracketed(struct encoder *encoder, struct span text, size_t width)
{
	uint64_t value;

	if (!span_take(&text, "[") || !span_take_number(&text, &value))
		return false;
	buffer_put_le(encoder->out, value, width);
	return true;
}

bool encode_argument(struct encoder *encoder, const struct call_arg *arg, struct span text)
{
	switch (arg->kind) {
	case ARG_PATH:
	case ARG_STRING:
	case ARG_STRING_OUT:
	case ARG_BUFFER:
		return span_put_string(text, encoder->out, NULL);
	case ARG_STRING_LIST:
		return put_strings(encoder, text);
	case ARG_ENVIRONMENT:
		return put_environment(encoder, text);
	case ARG_IOVEC:
		return put_vector(encoder, text);
	case ARG_STRUCT:
		return put_struct(encoder, layout_by_id(arg->detail), text);
	case ARG_ARRAY:
		return put_array(encoder, layout_by_id(arg->detail), text);
	case ARG_DIRENTS:
		return put_dirents(encoder, text);
	case ARG_SOCKADDR:
		return put_sockaddr(encoder, encoder->out, text);
	case ARG_SOCKOPT:
		return put_bracketed(encoder, text, sizeof(int)) ||
		       span_put_string(text, encoder->out, NULL);
	case ARG_MSGHDR:
		return put_message(encoder, text);
	case ARG_MMSGHDR:
		return put_messages(encoder, text);
	case ARG_FD_SET:
		return put_fd_set(encoder, text);
	case ARG_OFFSET_OUT:
		return put_bracketed(encoder, text, sizeof(int64_t));
	default:
		return false;
	}
}
