/* Reads the parts of an argument's `in` and `out` bytes that call.h describes. Trusts nothing. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/varint.h"
#include "event/event.h"

/* The kernel's limit on iovecs, and on messages, in one call. */
enum { VECTOR_MAX = 1024 };

static inline struct cursor bytes_cursor(struct bytes bytes)
{
	return cursor_over(bytes.data, bytes.size);
}

/* How many elements of a list are recorded with their contents, and shown, under this -s. */
static inline size_t element_limit(uint32_t string_limit)
{
	return MAX(string_limit, 32U);
}

struct blob {
	const uint8_t *data; /* NULL if it was unreadable */
	size_t size;
	uint64_t address; /* only then */
};

struct blob blob_take(struct cursor *cursor);

struct vector {
	uint64_t count;
	uint64_t total;		/* of the lengths; at most INT64_MAX */
	struct cursor elements; /* for each, a number and a blob */
};

struct vector vector_take(struct cursor *cursor);

struct control {
	uint64_t length;
	uint32_t level, type;
	struct blob data;
};

bool control_take(struct cursor *cursor, struct control *control);
/* Whether its data is an array of fds. */
bool control_has_fds(const struct control *control);

struct message {
	uint64_t name_length;
	struct blob name;
	uint64_t iov_length;
	struct vector vector;
	uint64_t control_length;
	uint64_t control_count;
	struct cursor controls;
	uint64_t flags;
};

/* Added to the 32 bits of a message's msg_flags. */
#define MESSAGE_IOV_IS_NULL (UINT64_C(1) << 32)

bool message_take(struct cursor *cursor, struct message *message);
