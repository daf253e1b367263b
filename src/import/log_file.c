#include "import/log_file.h"

#include <inttypes.h>

#include "base/clock.h"
#include "import/arguments.h"

#define DAY (24 * 3600 * SECOND)
/* The end of summer time puts the clock back by less. */
#define MIDNIGHT_STEP (2 * 3600 * SECOND)
/* Sums of durations must not overflow. */
#define LATEST_TIME (INT64_C(4000000000) * SECOND)

enum { SHOWN_BYTES = 100 };

static void reject(struct log_file *file, struct span text)
{
	struct leftovers *leftovers = file->leftovers;

	leftovers->calls += span_find(text, " resumed>") || span_find(text, "<unfinished") ||
			    (span_find(text, ") ") && span_find(text, " = "));
	if (!leftovers->count++)
		leftovers->first =
			xasprintf("%s:%" PRIu64 ": %.*s", file->input.name, file->input.lines,
				  (int)MIN(span_size(text), (size_t)SHOWN_BYTES), text.at);
}

void log_file_reject(struct log_file *file)
{
	reject(file, file->text);
}

static void stamp(struct log_file *file)
{
	struct log_line *line = &file->line;
	enum line_clock clock = line->clock == file->survey->clock ? line->clock : TIME_NONE;

	if (clock == TIME_OF_DAY && line->time + file->midnight < file->now - MIDNIGHT_STEP)
		file->midnight += DAY;
	if (clock == TIME_RELATIVE)
		file->now += line->time;
	else if (clock != TIME_NONE)
		file->now = MAX(line->time + file->midnight, file->survey->first_time);
	line->time = file->now = MIN(file->now, LATEST_TIME);
	file->midnight = MIN(file->midnight, LATEST_TIME);
}

/* A line without the prefix that nearly all have is the program's, or lacks its beginning. */
static bool has_usual_prefix(const struct log_survey *survey, const struct log_line *line)
{
	return (line->tid || survey->with_bare_pid <= survey->calls / 2) &&
	       (line->clock || survey->with_time <= survey->calls / 2);
}

static bool is_usable(const struct log_file *file, const struct log_line *line)
{
	return line->type > LINE_FRAME && has_usual_prefix(file->survey, line);
}

/* Gives the broken line in `head` its rest, or none. */
static void join(struct log_file *file, const struct log_line *rest)
{
	struct log_line *line = &file->line;
	struct buffer kept = file->head;

	file->head = file->joined;
	file->head.size = 0;
	file->joined = kept;
	line_parse(line, span_of(&file->joined));
	if (line->row && line->type == LINE_CALL)
		line->body = arguments_before_output(line->row, line->body);
	file->joined.size = (size_t)(line->body.end - file->joined.data);
	if (rest)
		buffer_put(&file->joined, rest->body.at, span_size(rest->body));
	/* Any line whose ending is known would do: the real one is put back below. */
	buffer_puts(&file->joined, "<unfinished ...>");
	file->text = span_of(&file->joined);
	line_parse(line, file->text);
	if (rest) {
		line->ending = rest->ending;
		line->result = rest->result;
	}
	file->interrupted = true;
}

/* While a line is broken: true once `text` has completed it. */
static bool take_rest(struct log_file *file, struct span text)
{
	struct log_line rest;

	line_parse_ending(&rest, text);
	if (rest.ending)
		join(file, &rest);
	return rest.ending;
}

/* A line that was cut off, with others after it, is lost. */
static void drop_head(struct log_file *file)
{
	if (!file->head.size)
		return;

	uint64_t calls = file->leftovers->calls;
	struct log_line head;

	line_parse(&head, span_of(&file->head));
	reject(file, span_of(&file->head));
	file->leftovers->calls = calls + (head.row != NULL);
	file->head.size = 0;
}

/* True if the text gives file->line something to act on. */
static bool take_text(struct log_file *file, struct span text)
{
	struct log_line *line = &file->line;

	line_parse(line, text);
	if (line->type == LINE_FRAME && file->survey->has_stacks && !file->head.size)
		return true;
	if (line->type == LINE_REMARK)
		return false;

	bool usable = is_usable(file, line);
	bool is_broken = usable && line->type <= LINE_RESUMED && !line->ending;

	if (is_broken && (!file->head.size || line->tid || line->clock)) {
		drop_head(file);
		buffer_put(&file->head, text.at, span_size(text));
		return false;
	}
	if (!usable && file->head.size && take_rest(file, text))
		return true;
	if ((usable && !is_broken) || (line_parse_within(line, text) && is_usable(file, line))) {
		drop_head(file);
		return true;
	}
	reject(file, text);
	return false;
}

/* A log that ends in the middle of a call's line is that of a program which is still in the call.
 */
static bool take_last_head(struct log_file *file)
{
	if (!file->head.size)
		return false;
	line_parse(&file->line, span_of(&file->head));
	if (file->line.type != LINE_CALL || !file->line.row) {
		drop_head(file);
		return false;
	}
	join(file, NULL);
	return true;
}

bool log_file_next(struct log_file *file)
{
	bool found = false;

	file->interrupted = false;
	while (!found && log_input_take(&file->input, &file->text))
		found = take_text(file, file->text);
	if (!found && !take_last_head(file))
		return false;
	stamp(file);
	return true;
}

void log_file_close(struct log_file *file)
{
	log_input_close(&file->input);
	buffer_deinit(&file->head);
	buffer_deinit(&file->joined);
	file->head = file->joined = (struct buffer){0};
}
