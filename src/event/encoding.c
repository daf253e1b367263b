#include "event/encoding.h"

#include <sys/socket.h>

#ifndef SCM_PIDFD
#define SCM_PIDFD 4
#endif

struct blob blob_take(struct cursor *cursor)
{
	uint64_t tag = cursor_varint(cursor);

	if (!tag)
		return (struct blob){.address = cursor_varint(cursor)};

	const uint8_t *data = cursor_bytes(cursor, tag - 1);

	return (struct blob){.data = data, .size = data ? tag - 1 : 0};
}

struct vector vector_take(struct cursor *cursor)
{
	struct vector vector = {.count = cursor_varint(cursor)};

	vector.elements = *cursor;
	for (uint64_t i = 0; i < vector.count && !cursor->failed; i++) {
		uint64_t length = cursor_varint(cursor);

		vector.total += MIN(length, INT64_MAX - vector.total);
		blob_take(cursor);
	}
	return cursor->failed ? (struct vector){0} : vector;
}

bool control_take(struct cursor *cursor, struct control *control)
{
	control->length = cursor_varint(cursor);
	control->level = (uint32_t)cursor_varint(cursor);
	control->type = (uint32_t)cursor_varint(cursor);
	control->data = blob_take(cursor);
	return !cursor->failed;
}

bool control_has_fds(const struct control *control)
{
	return control->level == SOL_SOCKET &&
	       (control->type == SCM_RIGHTS || control->type == SCM_PIDFD);
}

bool message_take(struct cursor *cursor, struct message *message)
{
	struct control control;

	message->name_length = cursor_varint(cursor);
	message->name = blob_take(cursor);
	message->iov_length = cursor_varint(cursor);
	message->vector = vector_take(cursor);
	message->control_length = cursor_varint(cursor);
	message->control_count = cursor_varint(cursor);
	message->controls = *cursor;
	for (uint64_t i = 0; i < message->control_count && !cursor->failed; i++)
		control_take(cursor, &control);
	message->flags = cursor_varint(cursor);
	return !cursor->failed;
}
