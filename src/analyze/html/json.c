#include "analyze/html/json.h"

#include "base/escape.h"

enum { LONGEST_STRING = 2000 };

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
	/* "</script" and "<!--" mean something to the HTML parser even inside a JSON string. */
	for (size_t i = 0; i < quoted.size; i++) {
		if (quoted.data[i] == '<')
			buffer_puts(out, "\\u003c");
		else
			buffer_putc(out, quoted.data[i]);
	}
	buffer_putc(out, ',');
}

void data_number(struct buffer *out, int64_t number)
{
	buffer_put_int(out, number);
	buffer_putc(out, ',');
}

void data_close(struct buffer *out, char bracket)
{
	if (out->data[out->size - 1] == ',')
		out->size--;
	buffer_putc(out, bracket);
	buffer_putc(out, ',');
}

struct buffer *data_key(struct buffer *out, const char *key)
{
	buffer_printf(out, "\"%s\":", key);
	return out;
}

void rank_by(struct ranked *item, double part, double total)
{
	if (total > 0)
		item->share = MAX(item->share, part / total);
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left;
	const struct ranked *b = right;

	if (a->share != b->share)
		return a->share > b->share ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

void rank_sort(struct ranked *items, size_t count)
{
	qsort(items, count, sizeof(*items), compare_ranked);
}
