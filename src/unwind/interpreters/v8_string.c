#include "unwind/interpreters/v8_string.h"

#include <iconv.h>

enum { MAX_NAME = 4096, MAX_PIECES = 1 << 16 };
enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, REPLACEMENT = 0xfffd };

/* Offsets. A string that stands for others has the first of them at STRING_FIRST. */
enum { STRING_LENGTH = 12, STRING_FIRST = 16, STRING_SECOND = 24 };

/* Bits of a string's instance type. */
enum { SEQUENTIAL, CONS, EXTERNAL, SLICED, THIN = 5, SHAPE_MASK = 7, ONE_BYTE = 8, UNCACHED = 16 };

/* Some units of a string, and where they go. */
struct piece {
	uint64_t string;
	size_t start, count;
	char16_t *into;
};

static size_t length_of(const struct v8_heap *heap, uint64_t string)
{
	return v8_raw(heap, string, STRING_LENGTH, 4);
}

static bool read_flat(const struct v8_heap *heap, uint64_t data, bool one_byte, struct piece piece)
{
	const uint8_t *bytes = (const uint8_t *)piece.into;
	size_t width = one_byte ? 1 : sizeof(char16_t);

	if (!interpreter_read(heap->walk, data + piece.start * width, piece.into,
			      piece.count * width))
		return false;
	for (size_t i = piece.count; one_byte && i-- > 0;)
		piece.into[i] = bytes[i];
	return true;
}

/* Leaves in `piece` what lies in the first of two joined strings, and returns the rest. */
static struct piece split(const struct v8_heap *heap, struct piece *piece)
{
	uint64_t first = v8_field(heap, piece->string, STRING_FIRST);
	size_t length = length_of(heap, first);
	size_t count = piece->start < length ? MIN(piece->count, length - piece->start) : 0;
	struct piece rest = {v8_field(heap, piece->string, STRING_SECOND),
			     piece->start + count - length, piece->count - count,
			     piece->into + count};

	piece->string = first;
	piece->count = count;
	return rest;
}

static bool read_pieces(const struct v8_heap *heap, struct piece piece)
{
	AUTO_FREE struct piece *pending = NULL;
	size_t count = 0;
	size_t capacity = 0;

	for (size_t step = 0; step < MAX_PIECES; step++) {
		while (!piece.count && count)
			piece = pending[--count];
		if (!piece.count)
			return true;

		uint32_t type = v8_instance_type(heap, piece.string);
		uint32_t shape = type & SHAPE_MASK;

		if (!v8_is_string(heap, piece.string) ||
		    piece.start + piece.count > length_of(heap, piece.string))
			return false;
		if (shape == CONS) {
			GROW(pending, capacity, count + 1);
			pending[count++] = split(heap, &piece);
		} else if (shape == SLICED || shape == THIN) {
			if (shape == SLICED)
				piece.start += (uint32_t)v8_integer(
					v8_field(heap, piece.string, STRING_SECOND));
			piece.string = v8_field(heap, piece.string, STRING_FIRST);
		} else {
			uint64_t data = shape == EXTERNAL ? v8_raw(heap, piece.string,
								   STRING_SECOND, sizeof(data))
							  : v8_address(piece.string, STRING_FIRST);

			if (shape > EXTERNAL || (type & UNCACHED) ||
			    !read_flat(heap, data, type & ONE_BYTE, piece))
				return false;
			piece.count = 0;
		}
	}
	return false;
}

char16_t *v8_string_units(const struct v8_heap *heap, uint64_t string, size_t most, size_t *count)
{
	*count = length_of(heap, string);
	if (!v8_is_string(heap, string) || *count > most)
		return NULL;

	AUTO_FREE char16_t *units = xcalloc(*count + 1, sizeof(*units));

	return read_pieces(heap, (struct piece){string, 0, *count, units}) ? TAKE(units) : NULL;
}

/* By way of wchar_t: for UTF-16, iconv would load a module, which a static program cannot. */
static struct text *to_utf8(const char16_t *units, size_t count)
{
	wchar_t wide[MAX_NAME];
	char utf8[sizeof(wide)];
	size_t length = 0;

	for (size_t i = 0; i < count; i++) {
		wchar_t point = units[i];

		if (point >> 10 == HIGH_SURROGATE >> 10 &&
		    units[i + 1] >> 10 == LOW_SURROGATE >> 10)
			point = 0x10000 + ((point - HIGH_SURROGATE) << 10) +
				(units[++i] - LOW_SURROGATE);
		else if (point >> 11 == HIGH_SURROGATE >> 11)
			point = REPLACEMENT;
		wide[length++] = point;
	}

	iconv_t converter = iconv_open("UTF-8", "WCHAR_T");
	size_t left = length * sizeof(wide[0]);
	size_t room = sizeof(utf8);

	if (converter == (iconv_t)-1)
		return NULL;
	iconv(converter, &(char *){(char *)wide}, &left, &(char *){utf8}, &room);
	iconv_close(converter);
	return left ? NULL : text_new(utf8, sizeof(utf8) - room);
}

struct text *v8_string_text(const struct v8_heap *heap, uint64_t string)
{
	size_t count;
	AUTO_FREE char16_t *units = v8_string_units(heap, string, MAX_NAME, &count);

	return units && count ? to_utf8(units, count) : NULL;
}
