/* Bytes copied from the tracee. Every encoding is valid for every kind of argument. */
#include "store/coder.h"

enum blob_form {
	BLOB_NONE,
	BLOB_DATA,
	BLOB_NAMES,	  /* the same, but among the paths, which are likely to repeat them */
	BLOB_STRING,	  /* among the paths, ended by a NUL */
	BLOB_SAME_STRING, /* as the last BLOB_STRING */
	BLOB_NUMBERS,	  /* varints, each relative to the same field of an earlier struct */
	BLOB_FORMS = 8,
};

/* False unless the bytes are a few varints in their shortest encoding. */
static bool parse_numbers(const struct bytes *bytes, struct coded_struct *parsed)
{
	const uint8_t *next = bytes->data;
	const uint8_t *end = next + bytes->size;
	size_t count = 0;

	/* choose_base() looks at these two, however few there are. */
	parsed->numbers[0] = parsed->numbers[1] = 0;
	/* Then no number runs past the end. */
	if (next < end && end[-1] & 0x80)
		return false;
	for (; next < end && count < STRUCT_NUMBERS; count++) {
		uint64_t byte = *next++;
		uint64_t value = byte & 0x7f;

		for (unsigned shift = 7; byte & 0x80; shift += 7) {
			byte = *next++;
			if (!byte || (shift == 63 && byte > 1))
				return false;
			value |= (byte & 0x7f) << shift;
		}
		parsed->numbers[count] = value;
	}
	parsed->count = count;
	return next == end;
}

uint64_t blob_shape(struct coder *coder, const struct bytes *bytes, enum arg_kind kind)
{
	const struct bytes *last = &coder->last.last_string;
	uint64_t size = bytes->size;

	switch (kind) {
	case ARG_PATH:
	case ARG_STRING:
	case ARG_STRING_OUT:
		if (last->data && size == last->size && memcmp(bytes->data, last->data, size) == 0)
			return BLOB_SAME_STRING;
		if (!memchr(bytes->data, 0, size))
			return BLOB_STRING;
		break;
	case ARG_DIRENTS:
		return size * BLOB_FORMS + BLOB_NAMES;
	case ARG_STRUCT:
		coder->parsed_from = *bytes;
		if (parse_numbers(bytes, &coder->parsed))
			return (uint64_t)coder->parsed.count * BLOB_FORMS + BLOB_NUMBERS;
		break;
	default:
		break;
	}
	return size * BLOB_FORMS + BLOB_DATA;
}

static void code_string(struct coder *coder, struct bytes *bytes)
{
	if (coder->writing) {
		buffer_put(&coder->out[COLUMN_NAMES], bytes->data, bytes->size);
		buffer_putc(&coder->out[COLUMN_NAMES], 0);
		coder->string.size = 0;
		buffer_put(&coder->string, bytes->data, bytes->size);
		coder->last.last_string =
			(struct bytes){(uint8_t *)buffer_string(&coder->string), bytes->size};
		return;
	}

	const char *string = cursor_string(&coder->in[COLUMN_NAMES]);

	if (require(coder, string))
		coder->last.last_string = *bytes =
			(struct bytes){(uint8_t *)string, strlen(string)};
}

/* The struct that was coded `distance` ago, from 1. */
static struct coded_struct *earlier_struct(const struct coder *coder, size_t distance)
{
	return &coder->structs[(coder->last.struct_count - distance) % STRUCT_HISTORY];
}

/* Prefers one that begins alike, as two stats of one file do. 0 if none has this length. */
static size_t choose_base(const struct coder *coder, const struct coded_struct *now)
{
	size_t known = MIN(coder->last.struct_count, (size_t)STRUCT_HISTORY);
	size_t nearest = 0;

	for (size_t distance = 1; distance <= known; distance++) {
		const struct coded_struct *base = earlier_struct(coder, distance);

		if (base->count != now->count)
			continue;
		if (base->numbers[0] == now->numbers[0] && base->numbers[1] == now->numbers[1])
			return distance;
		if (!nearest)
			nearest = distance;
	}
	return nearest;
}

static void code_numbers(struct coder *coder, size_t count, struct bytes *bytes)
{
	static const struct coded_struct zeros;
	struct coded_struct *now = &coder->parsed;

	if (!coder->structs)
		coder->structs = xcalloc(STRUCT_HISTORY, sizeof(*coder->structs));
	if (coder->writing &&
	    (bytes->data != coder->parsed_from.data || bytes->size != coder->parsed_from.size))
		parse_numbers(bytes, now);
	coder->parsed_from = (struct bytes){0};
	now->count = count;

	uint64_t distance = code_number(coder, COLUMN_STRUCT_MASKS,
					coder->writing ? choose_base(coder, now) : 0);

	if (!require(coder, distance <= MIN(coder->last.struct_count, (size_t)STRUCT_HISTORY)))
		return;

	const struct coded_struct *base = distance ? earlier_struct(coder, distance) : &zeros;
	struct fields fields = fields_begin(coder, COLUMN_STRUCT_MASKS);

	for (size_t i = 0; i < count; i++)
		now->numbers[i] =
			delta_field(&fields, COLUMN_STRUCTS, now->numbers[i], base->numbers[i]);
	fields_end(&fields);
	coder->last.struct_count++;
	*earlier_struct(coder, 1) = *now;
	if (coder->writing)
		return;

	struct buffer *built = &coder->built[coder->built_count++];

	built->size = 0;
	for (size_t i = 0; i < count; i++)
		number_put(built, now->numbers[i]);
	*bytes = (struct bytes){(uint8_t *)buffer_string(built), built->size};
}

void code_blob(struct coder *coder, uint64_t shape, struct bytes *bytes)
{
	uint64_t size = shape / BLOB_FORMS;
	uint64_t form = shape % BLOB_FORMS;

	if (form == BLOB_DATA || form == BLOB_NAMES) {
		bytes->data = code_bytes(coder, form == BLOB_DATA ? COLUMN_DATA : COLUMN_NAMES,
					 bytes->data, size);
		bytes->size = bytes->data ? size : 0;
	} else if (form == BLOB_STRING) {
		code_string(coder, bytes);
	} else if (form == BLOB_SAME_STRING) {
		if (require(coder, coder->last.last_string.data) && !coder->writing)
			*bytes = coder->last.last_string;
	} else if (require(coder, form == BLOB_NUMBERS && size <= STRUCT_NUMBERS)) {
		code_numbers(coder, size, bytes);
	}
}
