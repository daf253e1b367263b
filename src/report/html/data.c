#include "report/html/data.h"

#include "base/escape.h"

enum { LONGEST_STRING = 2000 };

static void separate(struct buffer *out)
{
	char last = out->data[out->size - 1];

	if (last != '[' && last != ':')
		buffer_putc(out, ',');
}

static void put_shown(struct buffer *out, const char *string)
{
	size_t size = strlen(string);
	size_t half = LONGEST_STRING / 2;

	if (size <= LONGEST_STRING) {
		escape_terminal(out, string, size);
		return;
	}
	escape_terminal(out, string, half);
	buffer_puts(out, "…");
	escape_terminal(out, string + size - half, half);
}

void data_string(struct buffer *out, const char *string)
{
	AUTO_BUFFER struct buffer shown = {0};
	AUTO_BUFFER struct buffer quoted = {0};

	put_shown(&shown, string ? string : "");
	escape_json(&quoted, shown.data, shown.size);
	separate(out);
	/* "</script" and "<!--" mean something to the HTML parser even inside a JSON string. */
	for (size_t i = 0; i < quoted.size; i++) {
		if (quoted.data[i] == '<')
			buffer_puts(out, "\\u003c");
		else
			buffer_putc(out, quoted.data[i]);
	}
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
