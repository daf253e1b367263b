#include "event/layout.h"

#include "base/varint.h"

/* clang-format off */
#define FIELD(name_, ...) {.name = (name_), __VA_ARGS__}
#define ALL(offset, size) .places = {{offset, size}, {offset, size}, {offset, size}}
#define EACH(...) .places = {__VA_ARGS__}
#define SIZES(...) {__VA_ARGS__}
/* clang-format on */
#define KIND(name) .kind = ARG_##name
#define NAMES(set) .kind = ARG_NAMED, .names = SET_##set
#define STYLE(name) .kind = ARG_HEX, .style = STYLE_##name
#define SECONDS .kind = ARG_INT, .style = STYLE_SECONDS
#define SHOWN(when) .shown = SHOWN_##when
#define FILLED(bits) .filled_if = (bits)

#define LAYOUT(name, type, shape, sizes, ...)                                                      \
	static const struct field name##_fields[] = {__VA_ARGS__};                                 \
	_Static_assert(ARRAY_SIZE(name##_fields) <= LAYOUT_MAX_FIELDS, #name);
#include "syscalls/layouts.def"
#undef LAYOUT

static const struct layout layouts[LAYOUT_COUNT] = {
#define LAYOUT(name, type, shape, sizes, ...)                                                      \
	{#name, type, SHAPE_##shape, sizes, name##_fields, ARRAY_SIZE(name##_fields)},
#include "syscalls/layouts.def"
#undef LAYOUT
};

const struct layout *layout_by_id(enum layout_id id)
{
	return &layouts[id < LAYOUT_COUNT ? id : LAYOUT_int];
}

enum { MAX_NUMBER_SIZE = 10 };

/* As number_put(), without its look for room. Returns the end. */
static char *number_store(char *next, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	return next;
}

static bool is_signed(const struct field *field)
{
	return field->kind == ARG_INT || field->kind == ARG_FD;
}

void record_from_memory(struct record *record, const struct layout *layout, enum arch arch,
			const void *memory)
{
	record->unknown = 0;
	for (size_t i = 0; i < layout->count; i++) {
		const struct field *field = &layout->fields[i];
		const char *place = (const char *)memory + field->places[arch].offset;
		size_t size = field->places[arch].size;
		uint64_t value = 0;

		/* Constant sizes let the compiler make each copy one load. */
		if (size == 8)
			memcpy(&value, place, 8);
		else if (size == 4)
			memcpy(&value, place, 4);
		else if (size == 2)
			memcpy(&value, place, 2);
		else if (size)
			memcpy(&value, place, size);
		record->values[i] = is_signed(field) ? (uint64_t)sign_extend(value, size) : value;
	}
}

void record_put(struct buffer *out, const struct layout *layout, const struct record *record)
{
	const struct field *fields = layout->fields;
	size_t count = layout->count;
	char *start = buffer_reserve(out, count * MAX_NUMBER_SIZE);
	char *next = start;

	for (size_t i = 0; i < count; i++)
		next = number_store(next, is_signed(&fields[i]) ? zigzag(record->values[i])
								: record->values[i]);
	out->size += (size_t)(next - start);
}

bool record_take(struct cursor *cursor, const struct layout *layout, struct record *record)
{
	record->unknown = 0;
	for (size_t i = 0; i < layout->count; i++) {
		uint64_t value = cursor_varint(cursor);

		record->values[i] = is_signed(&layout->fields[i]) ? unzigzag(value) : value;
	}
	return !cursor->failed;
}

uint64_t record_get(const struct record *record, const struct layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->count; i++)
		if (strcmp(layout->fields[i].name, name) == 0)
			return record->values[i];
	return 0;
}
