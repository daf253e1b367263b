#include "import/line.h"

#include "base/clock.h"
#include "base/hash.h"

enum {
	PID_LIMIT = 1 << 22,
	NAME_SIZE = 32,
	NAME_CACHE_SIZE = 1024,
	/* How many places are tried, so that a line of near misses costs no more than its length.
	 */
	MOST_ATTEMPTS = 32,
};

/* Until the year 2096, which leaves room to add durations. */
#define SECONDS_LIMIT UINT64_C(4000000000)

static bool copy_name(char name[NAME_SIZE], struct span word)
{
	if (!word.at || span_size(word) >= NAME_SIZE)
		return false;
	memcpy(name, word.at, span_size(word));
	name[span_size(word)] = '\0';
	return true;
}

static const struct call *search_row(const char *name)
{
	static const char *const old_names[][2] = {
		{"pread", "pread64"},	   {"pwrite", "pwrite64"}, {"old_mmap", "mmap"},
		{"fstatat", "newfstatat"}, {"_exit", "exit"},	   {"fadvise", "fadvise64"},
		{"oldumount", "umount"},   {"llseek", "_llseek"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(old_names); i++)
		if (strcmp(name, old_names[i][0]) == 0)
			return call_by_name(old_names[i][1]);
	return call_by_name(name);
}

static const struct call *row_named(struct span word)
{
	static struct {
		char name[NAME_SIZE];
		const struct call *row;
	} cache[NAME_CACHE_SIZE];
	__auto_type slot = &cache[hash_bytes(word.at, span_size(word)) % NAME_CACHE_SIZE];

	if (span_is(word, slot->name))
		return slot->row;
	if (!copy_name(slot->name, word))
		return NULL;
	slot->row = search_row(slot->name);
	return slot->row;
}

static int64_t take_fraction(struct span *text)
{
	int64_t sum = 0;

	if (!span_take(text, "."))
		return 0;
	for (int64_t unit = SECOND / 10; is_decimal_digit(span_peek(*text)); unit /= 10)
		sum += (*text->at++ - '0') * unit;
	return sum;
}

static bool take_time(struct span *text, struct log_line *line)
{
	uint64_t seconds, part;

	if (!span_take_digits(text, 10, &seconds))
		return true;
	line->clock = seconds > PID_LIMIT ? TIME_EPOCH : TIME_RELATIVE;
	while (span_take(text, ":") && span_take_digits(text, 10, &part)) {
		seconds = seconds * 60 + part;
		line->clock = TIME_OF_DAY;
	}
	if (seconds > SECONDS_LIMIT)
		return false;
	line->time = (int64_t)seconds * SECOND + take_fraction(text);
	if (span_take(text, " (+")) {
		span_skip_blanks(text);
		span_take_digits(text, 10, &part);
		take_fraction(text);
		span_take(text, ")");
	}
	return span_take(text, " ") || span_take(text, "\t");
}

static void take_pid(struct span *text, struct log_line *line)
{
	struct span rest = *text;
	bool bracketed = span_take(&rest, "[pid");
	uint64_t tid;

	span_skip_blanks(&rest);
	if (!span_take_digits(&rest, 10, &tid) || !tid || tid > PID_LIMIT)
		return;

	struct span comm = span_take_note(&rest);

	if (bracketed ? !span_take(&rest, "]") : !span_take(&rest, " ") && !span_take(&rest, "\t"))
		return;
	line->tid = (pid_t)tid;
	line->bracketed = bracketed;
	line->comm = comm;
	*text = rest;
}

/* The call's number of -n, and the address of -i. */
static void take_brackets(struct span *text, struct log_line *line)
{
	for (span_skip_blanks(text); span_peek(*text) == '['; span_skip_blanks(text)) {
		const char *close = memchr(text->at, ']', MIN(span_size(*text), (size_t)NAME_SIZE));
		struct span inside = {text->at + 1, close};
		uint64_t number;

		if (!close)
			return;
		text->at = close + 1;
		line->narrow_ip = span_size(inside) == 8;
		if (span_size(inside) >= 8)
			continue;
		span_skip_blanks(&inside);
		if (span_take_digits(&inside, 10, &number))
			line->number = (int)number;
	}
}

static void take_duration(struct span *text, struct log_result *result)
{
	const char *open = memrchr(text->at, '<', span_size(*text));
	struct span inside = {open ? open + 1 : text->end, text->end};
	uint64_t seconds;

	if (!open || !span_take_digits(&inside, 10, &seconds) || open[-1] != ' ' ||
	    seconds > SECONDS_LIMIT / 8)
		return;

	int64_t fraction = take_fraction(&inside);

	if (!span_is(inside, ">"))
		return;
	result->dur = (int64_t)seconds * SECOND + fraction;
	text->end = open - 1;
}

/* The error's name tells which it is, since its text may be translated. */
static int take_error(struct span *text)
{
	char name[NAME_SIZE];
	uint64_t number;

	if (span_take(text, "(errno ") || span_take(text, "ERRNO_"))
		return span_take_digits(text, 10, &number) && number < 4096 ? (int)number : 0;
	return span_peek(*text) == 'E' && copy_name(name, span_take_word(text))
		       ? errno_by_name(name)
		       : 0;
}

/* `text` is what follows " = ". */
static bool parse_result(struct span text, struct log_result *result)
{
	uint64_t value = 0;

	*result = (struct log_result){.dur = NONE};
	take_duration(&text, result);
	span_take_last(&text, " (DELAYED)");
	result->injected = span_take_last(&text, " (INJECTED)");
	result->returned = !span_take(&text, "?");
	if (result->returned && !span_take_number(&text, &value))
		return false;
	result->value = (int64_t)value;
	result->note = span_take_note(&text);
	result->deleted = span_take(&text, "(deleted)");
	if (text.at < text.end && !span_take(&text, " "))
		return false;
	if (!result->returned || result->value == -1) {
		int error = take_error(&text);

		result->returned = error;
		result->value = -error;
	}
	result->remark = text;
	return !memchr(text.at, '"', span_size(text)) || span_take_last(&text, ")");
}

static bool take_result(struct span *text, struct log_result *result)
{
	const char *equals = text->end;

	for (int attempts = 0; attempts < MOST_ATTEMPTS &&
			       (equals = memrchr(text->at, '=', (size_t)(equals - text->at)));) {
		struct span before = {text->at, equals}, after = {equals + 1, text->end};

		if (!span_take(&after, " "))
			continue;
		attempts++;
		while (span_take_last(&before, " ") || span_take_last(&before, "\t"))
			continue;
		if (span_take_last(&before, ")") && parse_result(after, result)) {
			*text = before;
			return true;
		}
	}
	*result = (struct log_result){.dur = NONE};
	return false;
}

/* "strace: Process 7 attached" may break into a line. */
static void drop_announcement(struct span *text)
{
	struct span rest = *text;

	if (!span_take_last(&rest, " attached") && !span_take_last(&rest, " detached"))
		return;
	while (rest.at < rest.end && is_decimal_digit(rest.end[-1]))
		rest.end--;
	if (!span_take_last(&rest, "Process "))
		return;
	if (span_take_last(&rest, "strace: "))
		span_take_last(&rest, "/usr/bin/");
	*text = rest;
}

void line_parse_ending(struct log_line *line, struct span text)
{
	while (span_take_last(&text, " ") || span_take_last(&text, "\t"))
		continue;
	line->result = (struct log_result){.dur = NONE};
	line->ending = ENDING_NONE;
	if (span_take_last(&text, " ...>")) {
		const char *open = memrchr(text.at, '<', span_size(text));

		/* "<unfinished ...>", "<detached ...>" or "<pid changed to 7 ...>" */
		text.end = open ? open : text.end;
		line->ending = ENDING_UNFINISHED;
	} else if (take_result(&text, &line->result)) {
		span_take_last(&text, "<unfinished ...>");
		line->ending = ENDING_RESULT;
	} else {
		drop_announcement(&text);
	}
	line->body = text;
}

/* A row of the table of -c: a percentage, seconds and counts, and then a name. */
static bool is_summary_row(struct span text)
{
	size_t numbers = 0;
	uint64_t number;

	for (span_skip_blanks(&text); span_take_digits(&text, 10, &number); numbers++) {
		take_fraction(&text);
		span_skip_blanks(&text);
	}
	return numbers >= 3 && span_size(span_take_word(&text)) && text.at == text.end;
}

static bool is_remark(struct span text)
{
	static const char *const starts[] = {
		" | ", " * ", "% time ", "------ ", "System call usage summary",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (span_starts(text, starts[i]))
			return true;
	drop_announcement(&text);
	span_skip_blanks(&text);
	return text.at == text.end || span_starts(text, "strace: ") || is_summary_row(text) ||
	       (span_find(text, "[ Process PID=") && span_take_last(&text, " mode. ]"));
}

static enum line_type parse_content(struct log_line *line, struct span text)
{
	bool is_signal = span_take(&text, "--- ");

	if (is_signal || span_take(&text, "+++ ")) {
		const char *end = span_find(text, is_signal ? " ---" : " +++");

		line->body = (struct span){text.at, end};
		return !end ? LINE_UNKNOWN : is_signal ? LINE_SIGNAL : LINE_EXIT;
	}

	bool resumed = span_take(&text, "<... ");
	char first = span_peek(text);

	line->name =
		resumed && first == '?' ? (struct span){text.at, text.at} : span_take_word(&text);
	if (span_take(&text, "???"))
		first = '_';
	if ((first != '_' && (first < 'a' || first > 'z')) ||
	    !span_take(&text, resumed ? " resumed>" : "("))
		return LINE_UNKNOWN;
	line->row = row_named(line->name);
	line_parse_ending(line, text);
	return resumed ? LINE_RESUMED : LINE_CALL;
}

void line_parse(struct log_line *line, struct span text)
{
	struct span rest = text;

	*line = (struct log_line){.number = NONE};
	if (span_take(&rest, " > ")) {
		line->type = LINE_FRAME;
		line->body = rest;
		return;
	}
	take_pid(&rest, line);
	span_skip_blanks(&rest);
	if (take_time(&rest, line)) {
		take_brackets(&rest, line);
		line->type = parse_content(line, rest);
	}
	if (line->type == LINE_UNKNOWN && is_remark(text))
		line->type = LINE_REMARK;
}

bool line_parse_within(struct log_line *line, struct span text)
{
	const char *at = span_find(text, "[pid ");
	struct log_line found;

	if (!at)
		at = text.at + (text.at < text.end);
	for (int attempts = 0; at < text.end && attempts < MOST_ATTEMPTS; at++) {
		if (*at != '[' && (!is_word_byte(*at) || is_word_byte(at[-1])))
			continue;
		attempts++;
		line_parse(&found, (struct span){at, text.end});
		/* A number in other output is not a pid, but one after a byte order mark is. */
		if (found.tid && !found.bracketed && !(at[-1] & 0x80))
			continue;
		if (line_is_whole_call(&found) && (found.row || found.tid || found.clock)) {
			*line = found;
			return true;
		}
	}
	return false;
}
