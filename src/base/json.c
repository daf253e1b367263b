#include "base/json.h"

#include "base/escape.h"

void json_key(struct buffer *out, const char *key)
{
	bool is_first = out->size && out->data[out->size - 1] == '{';

	buffer_puts(out, is_first ? "\"" : ",\"");
	buffer_puts(out, key);
	buffer_puts(out, "\":");
}

void json_open(struct buffer *out, const char *key)
{
	json_key(out, key);
	buffer_putc(out, '{');
}

void json_int(struct buffer *out, const char *key, int64_t value)
{
	json_key(out, key);
	buffer_put_int(out, value);
}

void json_uint(struct buffer *out, const char *key, uint64_t value)
{
	json_key(out, key);
	buffer_put_uint(out, value);
}

void json_string(struct buffer *out, const char *key, const char *value)
{
	if (!value)
		return;
	json_key(out, key);
	escape_json(out, value, strlen(value));
}

void json_words(struct buffer *out, const char *key, const char *const *words)
{
	json_key(out, key);
	buffer_putc(out, '[');
	for (const char *const *word = words; *word; word++) {
		buffer_puts(out, word == words ? "" : ",");
		escape_json(out, *word, strlen(*word));
	}
	buffer_putc(out, ']');
}
