#include "report/html/data.h"

#include "base/escape.h"
#include "base/hash.h"

enum { LONGEST_STRING = 2000 };

static void separate(struct buffer *out)
{
	char last = out->data[out->size - 1];

	if (last != '[' && last != ':')
		buffer_putc(out, ',');
}

/* With the backslash doubled, a newline does not look like a backslash and an n. */
static void put_escaped(struct buffer *out, const char *data, size_t size)
{
	for (const char *found; (found = memchr(data, '\\', size)); data = found + 1) {
		escape_terminal(out, data, (size_t)(found - data));
		buffer_puts(out, "\\\\");
		size -= (size_t)(found + 1 - data);
	}
	escape_terminal(out, data, size);
}

void data_show(struct buffer *out, const char *string)
{
	size_t size = strlen(string);
	size_t half = LONGEST_STRING / 2;

	if (size <= LONGEST_STRING) {
		put_escaped(out, string, size);
		return;
	}
	/* The hash keeps apart names that differ only in what is cut. */
	put_escaped(out, string, half);
	buffer_printf(out, "…%08x…", hash_bytes(string, size));
	put_escaped(out, string + size - half, half);
}

/* "</script" and "<!--" mean something to the HTML parser even inside a JSON string. */
void data_embed(struct buffer *out, const struct buffer *json)
{
	for (size_t i = 0; i < json->size; i++) {
		if (json->data[i] == '<')
			buffer_puts(out, "\\u003c");
		else if (json->data[i] != '\n')
			buffer_putc(out, json->data[i]);
	}
}

void data_shown(struct buffer *out, const char *shown)
{
	AUTO_BUFFER struct buffer quoted = {0};

	escape_json(&quoted, shown, strlen(shown));
	separate(out);
	data_embed(out, &quoted);
}

void data_string(struct buffer *out, const char *string)
{
	AUTO_BUFFER struct buffer shown = {0};

	data_show(&shown, string ? string : "");
	data_shown(out, buffer_string(&shown));
}

void data_number(struct buffer *out, int64_t number)
{
	separate(out);
	buffer_put_int(out, number);
}

void data_open(struct buffer *out, char bracket)
{
	separate(out);
	buffer_putc(out, bracket);
}
