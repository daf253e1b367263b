#include "base/escape.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The length of the UTF-8 character at `data`, or 0 if there is no valid one. */
static size_t utf8_char_length(const char *data, size_t size)
{
	static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
	const uint8_t *bytes = (const uint8_t *)data;

	if (!size)
		return 0;
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7fU >> length);

	if (length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

bool utf8_valid(const char *data, size_t size)
{
	for (size_t at = 0, length; at < size; at += length) {
		length = utf8_char_length(data + at, size - at);
		if (!length)
			return false;
	}
	return true;
}

/* Terminals act on C0, DEL and C1, and on the characters that turn the text's direction. */
static bool is_control(const char *data, size_t length)
{
	uint8_t first = (uint8_t)data[0];

	if (length == 1)
		return first < 0x20 || first == 0x7f;
	if (length == 3 && first == 0xe2) {
		unsigned code = 0x2000 | (data[1] & 0x3fU) << 6 | (data[2] & 0x3fU);

		return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	}
	return first == 0xc2 && (uint8_t)data[1] < 0xa0;
}

void escape_terminal(struct buffer *out, const char *data, size_t size)
{
	for (size_t at = 0; at < size;) {
		size_t length = utf8_char_length(data + at, size - at);

		if (length && !is_control(data + at, length)) {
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

/* Copies one character and returns how many bytes it took. */
static size_t put_character(struct buffer *out, const char *data, size_t size)
{
	size_t length = utf8_char_length(data, size);

	if (!length) {
		buffer_puts(out, REPLACEMENT_CHARACTER);
		return 1;
	}
	buffer_put(out, data, length);
	return length;
}

void escape_utf8(struct buffer *out, const char *data, size_t size)
{
	for (size_t at = 0; at < size;)
		at += put_character(out, data + at, size - at);
}

void escape_json(struct buffer *out, const char *data, size_t size)
{
	buffer_putc(out, '"');
	for (size_t at = 0; at < size;) {
		uint8_t byte = (uint8_t)data[at];

		if (byte >= 0x80 && !(byte == 0xc2 && utf8_char_length(data + at, size - at) &&
				      is_control(data + at, 2))) {
			at += put_character(out, data + at, size - at);
			continue;
		}
		if (byte == 0xc2)
			byte = (uint8_t)data[++at];
		if (byte == '"' || byte == '\\') {
			buffer_putc(out, '\\');
			buffer_putc(out, (char)byte);
		} else if (byte == '\n' || byte == '\t') {
			buffer_puts(out, byte == '\n' ? "\\n" : "\\t");
		} else if (byte < 0x20 || byte >= 0x7f) {
			buffer_puts(out, "\\u00");
			escape_hex(out, data + at, 1);
		} else {
			buffer_putc(out, (char)byte);
		}
		at++;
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
