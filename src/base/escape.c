#include "base/escape.h"

#include <utf8proc.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The length of the UTF-8 character at `data`, or 0 if there is no valid one. */
static size_t decode(const char *data, size_t size, int32_t *code)
{
	*code = (uint8_t)data[0];
	if (*code < 0x80)
		return 1;

	ssize_t length = utf8proc_iterate((const uint8_t *)data, (ssize_t)size, code);

	return (size_t)MAX(length, 0);
}

bool utf8_valid(const char *data, size_t size)
{
	int32_t code;

	for (size_t at = 0, length; at < size; at += length) {
		length = decode(data + at, size - at, &code);
		if (!length)
			return false;
	}
	return true;
}

/* Terminals act on control characters, and on those that turn the text's direction. */
static bool acts_on_terminal(int32_t code)
{
	const utf8proc_property_t *property = utf8proc_get_property(code);

	switch (property->bidi_class) {
	case UTF8PROC_BIDI_CLASS_LRE:
	case UTF8PROC_BIDI_CLASS_RLE:
	case UTF8PROC_BIDI_CLASS_LRO:
	case UTF8PROC_BIDI_CLASS_RLO:
	case UTF8PROC_BIDI_CLASS_PDF:
	case UTF8PROC_BIDI_CLASS_LRI:
	case UTF8PROC_BIDI_CLASS_RLI:
	case UTF8PROC_BIDI_CLASS_FSI:
	case UTF8PROC_BIDI_CLASS_PDI:
		return true;
	default:
		return property->category == UTF8PROC_CATEGORY_CC;
	}
}

/* The length of the first character, or 0 if it is invalid or a terminal would act on it. */
static size_t printable_length(const char *data, size_t size)
{
	int32_t code;
	size_t length = decode(data, size, &code);

	return length && !acts_on_terminal(code) ? length : 0;
}

void escape_terminal(struct buffer *out, const char *data, size_t size)
{
	for (size_t at = 0; at < size;) {
		size_t length = printable_length(data + at, size - at);

		if (length) {
			buffer_put(out, data + at, length);
			at += length;
			continue;
		}
		if (data[at] == '\n' || data[at] == '\t') {
			buffer_puts(out, data[at] == '\n' ? "\\n" : "\\t");
		} else {
			buffer_puts(out, "\\x");
			escape_hex(out, data + at, 1);
		}
		at++;
	}
}

/* Copies a character that decode() found, and returns how many bytes it took. */
static size_t put_character(struct buffer *out, const char *data, size_t length)
{
	if (!length) {
		buffer_puts(out, REPLACEMENT_CHARACTER);
		return 1;
	}
	buffer_put(out, data, length);
	return length;
}

void escape_utf8(struct buffer *out, const char *data, size_t size)
{
	int32_t code;

	for (size_t at = 0; at < size;)
		at += put_character(out, data + at, decode(data + at, size - at, &code));
}

static void put_code(struct buffer *out, char code)
{
	buffer_puts(out, "\\u00");
	escape_hex(out, &code, 1);
}

void escape_json(struct buffer *out, const char *data, size_t size)
{
	buffer_putc(out, '"');
	for (size_t at = 0; at < size;) {
		int32_t code;
		size_t length = decode(data + at, size - at, &code);

		if (length && utf8proc_category(code) == UTF8PROC_CATEGORY_CC) {
			if (code == '\n' || code == '\t')
				buffer_puts(out, code == '\n' ? "\\n" : "\\t");
			else
				put_code(out, (char)code);
			at += length;
			continue;
		}
		if (code == '"' || code == '\\')
			buffer_putc(out, '\\');
		at += put_character(out, data + at, length);
	}
	buffer_putc(out, '"');
}

void escape_hex(struct buffer *out, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		buffer_putc(out, "0123456789abcdef"[(uint8_t)data[i] >> 4]);
		buffer_putc(out, "0123456789abcdef"[data[i] & 0xf]);
	}
}
