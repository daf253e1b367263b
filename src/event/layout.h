/* The structs of syscalls/layouts.def: where each architecture keeps their fields. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "event/constants.h"

enum { LAYOUT_MAX_FIELDS = 24 };

enum layout_shape {
	SHAPE_STRUCT,
	SHAPE_DATE,   /* a timespec that is a file's time */
	SHAPE_SCALAR, /* one value, shown in brackets */
	SHAPE_OFFSET, /* the same; strace shows a change to it differently */
	SHAPE_BARE,   /* one value that brings its own brackets */
};

/* Ways to show a field that no argument needs. */
enum field_style {
	STYLE_PLAIN,
	STYLE_SECONDS, /* since the epoch; an unsigned field after it has the nanoseconds */
	STYLE_FSID,
	STYLE_SIGSET,
	STYLE_WAIT_STATUS,
	STYLE_EPOLL_DATA,
};

enum field_shown {
	SHOWN_ALWAYS,
	SHOWN_VERBOSE,
	SHOWN_AT_EXIT,
	SHOWN_UNLESS_ZERO,
	SHOWN_IF_DEVICE, /* going by the ARG_FILE_MODE field before it */
	SHOWN_UNLESS_DEVICE,
};

struct field {
	const char *name; /* "outer.inner" for a member of a member */
	enum arg_kind kind;
	enum set_id names;
	enum field_style style;
	enum field_shown shown;
	uint32_t
		filled_if; /* not 0: it has a value only if the first field has one of these bits */
	bool is_new;	   /* an fd that the call made */
	struct {
		uint16_t offset, size;
	} places[ARCH_COUNT];
};

struct layout {
	const char *name;
	const char *type;
	enum layout_shape shape;
	uint16_t sizes[ARCH_COUNT];
	const struct field *fields;
	size_t count;
};

/* A struct's fields, in the layout's order. */
struct record {
	uint64_t values[LAYOUT_MAX_FIELDS];
	/* A bit for each field that a log left out. An ARG_STRUCT has it after its fields, unless
	 * 0. */
	uint32_t unknown;
};

const struct layout *layout_by_id(enum layout_id id);

/* `memory` holds the struct as the architecture lays it out. */
void record_from_memory(struct record *record, const struct layout *layout, enum arch arch,
			const void *memory);
/* To and from an argument's `in` or `out` bytes. */
void record_put(struct buffer *out, const struct layout *layout, const struct record *record);
bool record_take(struct cursor *cursor, const struct layout *layout, struct record *record);

/* The field with this name; 0 if there is none. */
uint64_t record_get(const struct record *record, const struct layout *layout, const char *name);
