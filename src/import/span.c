#include "import/span.h"

struct span span_take_word(struct span *span)
{
	const char *start = span->at;

	while (span->at < span->end && is_word_byte(*span->at))
		span->at++;
	return (struct span){start, span->at};
}

static unsigned digit_value(char byte)
{
	if (is_decimal_digit(byte))
		return (unsigned)(byte - '0');
	return byte >= 'a' && byte <= 'f' ? (unsigned)(byte - 'a' + 10) : UINT8_MAX;
}

bool span_take_digits(struct span *span, unsigned base, uint64_t *value)
{
	const char *start = span->at;
	uint64_t sum = 0;

	for (; span->at < span->end && digit_value(*span->at) < base; span->at++)
		sum = sum * base + digit_value(*span->at);
	*value = sum;
	return span->at != start;
}

bool span_take_number(struct span *span, uint64_t *value)
{
	bool negative = span_take(span, "-");
	unsigned base = span_take(span, "0x") ? 16 : span_peek(*span) == '0' ? 8 : 10;
	bool found = span_take_digits(span, base, value);

	if (negative)
		*value = -*value;
	return found;
}

/* `at` is at an opening quote. Returns the closing one, or `end`. */
static const char *closing_quote(const char *at, const char *end)
{
	for (at++; at < end && *at != '"'; at++)
		if (*at == '\\' && at + 1 < end)
			at++;
	return at;
}

/* A path has its angle brackets escaped. A device nests a pair, and a socket has "->". */
static const char *closing_angle(const char *at, const char *end)
{
	bool is_path = at + 1 < end && at[1] == '/';

	for (size_t depth = 0; at < end; at++) {
		if (*at == '<')
			depth++;
		else if (*at == '>' && (is_path || at[-1] != '-') && !--depth)
			break;
	}
	return at;
}

struct span span_take_note(struct span *span)
{
	if (span_peek(*span) != '<')
		return (struct span){0};

	struct span note = {span->at + 1, closing_angle(span->at, span->end)};

	span->at = note.end + (note.end < span->end);
	return note.end < span->end ? note : (struct span){0};
}

bool span_take_item(struct span *list, struct span *item)
{
	span_skip_blanks(list);

	const char *at = list->at, *end = list->end;
	size_t depth = 0;

	for (; at < end; at += at < end) {
		if (*at == '"') {
			at = closing_quote(at, end);
		} else if (*at == '<' && at > list->at && is_word_byte(at[-1])) {
			/* Either a note, or a shift as in 21<<MAP_HUGE_SHIFT. */
			at = at + 1 < end && at[1] == '<' ? at + 1 : closing_angle(at, end);
		} else if (*at == '(' || *at == '[' || *at == '{') {
			depth++;
		} else if (*at == ')' || *at == ']' || *at == '}') {
			if (!depth--)
				break;
		} else if (*at == ',' && !depth) {
			break;
		}
	}
	*item = (struct span){list->at, at};
	list->at = at < end && *at == ',' ? at + 1 : end;
	return item->at < item->end || list->at < end;
}

struct span span_inside(struct span span)
{
	if (span_take(&span, "[") || span_take(&span, "{"))
		return span;
	return (struct span){span.end, span.end};
}

struct span span_member(struct span structure, const char *name)
{
	struct span item;

	for (struct span list = span_inside(structure); span_take_item(&list, &item);)
		if (span_take(&item, name) && span_take(&item, "="))
			return item;
	return (struct span){0};
}

static char take_escape(struct span *span)
{
	static const char letters[] = "ntrvf", meanings[] = "\n\t\r\v\f";
	bool hex = span_take(span, "x");
	struct span digits = {span->at, span->at + MIN(span_size(*span), hex ? 2U : 3U)};
	uint64_t value;

	if (span_take_digits(&digits, hex ? 16 : 8, &value) || span->at == span->end) {
		span->at = digits.at;
		return (char)value;
	}

	char byte = *span->at++;
	const char *letter = memchr(letters, byte, sizeof(letters) - 1);

	return letter ? meanings[letter - letters] : byte;
}

void span_unescape(struct span span, struct buffer *out)
{
	char *start = buffer_reserve(out, span_size(span) + 1);
	char *to = start;

	while (span.at < span.end) {
		char byte = *span.at++;

		*to++ = byte == '\\' ? take_escape(&span) : byte;
	}
	out->size += (size_t)(to - start);
}

bool span_put_string(struct span span, struct buffer *out, bool *cut)
{
	if (span_peek(span) != '"')
		return false;

	const char *quote = closing_quote(span.at, span.end);

	if (quote == span.end)
		return false;
	span_unescape((struct span){span.at + 1, quote}, out);
	if (cut)
		*cut = span_starts((struct span){quote + 1, span.end}, "...");
	return true;
}
