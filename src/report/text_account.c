#include "report/text_account.h"

#include <ctype.h>
#include <errno.h>

#include "analyze/wording.h"
#include "base/match.h"
#include "report/errnos.h"

enum { ERRNOS_SHOWN = 3, FEWEST_STEPS = 5, STEP_WIDTH = 60, DEEPEST_INDENT = 20 };

struct shown show_latency(uint64_t time)
{
	return time ? show_time((int64_t)time) : (struct shown){"<1 us"};
}

void put_account(struct page *page, const struct analysis_result *result)
{
	static const char *const names[PART_COUNT] = {"computing", "files",   "peers",	"locks",
						      "idle",	   "tracing", "unknown"};
	AUTO_BUFFER struct buffer line = {0};
	bool listed[PART_COUNT] = {0};

	for (;;) {
		int most = NONE;

		for (int part = 0; part < PART_COUNT; part++)
			if (!listed[part] &&
			    (most == NONE || result->account[part] > result->account[most]))
				most = part;
		if (most == NONE || result->account[most] <= result->wall / 200)
			break;
		listed[most] = true;
		buffer_printf(
			&line, "%s%s %s", line.size ? ", " : "",
			show_share(MAX(result->account[most], result->wall / 100 + 1), result->wall)
				.text,
			names[most]);
	}
	if (line.size)
		page_say(page, PLAIN, "Spent on  ", "%s", buffer_string(&line));
	if (result->bottleneck)
		page_say(page, PLAIN, "Pipeline  ", "%s", result->bottleneck);
}

void put_storage(struct page *page, const struct analysis_result *result)
{
	const struct counters *totals = &result->totals.counters;

	if (totals->disk_read || totals->major_faults)
		page_say(page, PLAIN, "Disk      ", "%s read from storage, %s",
			 show_size((uint64_t)totals->disk_read).text,
			 counted(totals->major_faults, "major fault").text);
}

/* An answer such as "not yet" or "no terminal", which programs ask for on purpose. */
static bool is_routine(int error)
{
	return error == EAGAIN || error == ENOTTY || error == EINPROGRESS || error == EINTR ||
	       error == ESPIPE;
}

void put_failures(struct page *page, const struct analysis_result *result)
{
	const struct row_details *details = result->totals.details;
	AUTO_BUFFER struct buffer line = {0};
	int64_t others = 0;

	for (size_t i = 0, shown = 0; details && i < details->errno_count; i++) {
		const struct errno_count *each = &details->errnos[i];

		if (is_routine(each->error))
			continue;
		if (shown++ < ERRNOS_SHOWN)
			buffer_printf(&line, "%s%s %s", line.size ? ", " : "",
				      show_count((uint64_t)each->count).text,
				      errno_label(each->error).text);
		else
			others += each->count;
	}
	if (others)
		buffer_printf(&line, ", %s", counted(others, "other").text);
	if (line.size)
		page_say(page, PLAIN, "Failed    ", "%s", buffer_string(&line));
}

int64_t row_failures(const struct row *row)
{
	int64_t failures = row->counters.errors;

	for (size_t i = 0; row->details && i < row->details->errno_count; i++)
		if (is_routine(row->details->errnos[i].error))
			failures -= row->details->errnos[i].count;
	return failures;
}

/* Appends what tells one step from another: a subcommand or a file's name, each once. */
static void put_telling_word(struct buffer *out, const char *word)
{
	const char *name = last_component(word);
	bool is_subcommand = name == word && islower((unsigned char)*word);

	if (*word == '-' || !*name || *name == '.' || !(is_subcommand || strchr(name, '.')))
		return;

	AUTO_FREE char *spaced = xasprintf(" %s ", name);
	AUTO_FREE char *said = xasprintf("%s ", buffer_string(out));

	if (!strstr(said, spaced))
		buffer_printf(out, " %s", name);
}

/* With `brief`, a long command is cut down to the program's name and its telling words. */
static void put_command(struct buffer *out, const struct process_node *node, bool brief)
{
	const struct text *argv = node->argv;

	if (node->title || !argv) {
		const struct text *name = node->title ?: node->program;

		buffer_puts(out, name ? name->data : "?");
		return;
	}
	buffer_puts(out, brief ? last_component(argv->data) : argv->data);
	for (const char *word = argv->data + strlen(argv->data) + 1; word < argv->data + argv->size;
	     word += strlen(word) + 1)
		if (!brief || argv->size <= STEP_WIDTH)
			buffer_printf(out, " %s", word);
		else if (out->size <= STEP_WIDTH)
			put_telling_word(out, word);
}

void put_longest_steps(struct page *page, const struct analysis_result *result)
{
	for (size_t i = 0; result->tree_size >= FEWEST_STEPS && i < LONGEST_STEPS; i++) {
		const struct process_node *step = result->longest_steps[i];
		AUTO_BUFFER struct buffer command = {0};

		/* A server's workers, which have not ended, are no steps. */
		if (!step || !step->ending.known || step->dur < result->wall / 50)
			return;
		put_command(&command, step, true);
		page_say(page, PLAIN, i ? "          " : "Longest   ", "%6s  %.*s%s",
			 show_time(step->dur).text, STEP_WIDTH - 3, buffer_string(&command),
			 command.size > STEP_WIDTH - 3 ? "..." : "");
	}
}

static void set_amount(struct table_line *line, size_t column, struct shown (*show)(uint64_t),
		       int64_t amount)
{
	if (amount)
		table_set(line, column, show((uint64_t)amount).text);
}

static void end_table(struct page *page, struct table *table, size_t count, size_t limit)
{
	if (count > limit)
		table_note(table, "... and %s more", show_count(count - limit).text);
	page_put_table(page, table);
}

void put_peers(struct page *page, const struct analysis_result *result, size_t limit)
{
	enum { WAIT, CALLS, ERRORS, READ, WRITTEN, REPLIES, TYPICAL, LONGEST };
	const struct row_list *rows = &result->rows[BY_PEER];
	struct table table = {
		.headings = {"WAIT", "CALLS", "ERRORS", "READ", "WRITTEN", "REPLIES", "P50", "MAX"},
		.name_heading = "PEER"};

	for (size_t i = 0; i < MIN(rows->count, limit); i++) {
		const struct row *row = rows->items[i];
		const struct row_details *details = row->details;
		AUTO_FREE char *name = xasprintf(
			"%s%s", details && details->clients ? "clients of " : "", row->key->data);
		struct table_line *line = table_add(&table, name);

		table_set(line, WAIT, show_latency((uint64_t)row->counters.time).text);
		set_amount(line, CALLS, show_count, row->counters.calls);
		set_amount(line, ERRORS, show_count, row_failures(row));
		set_amount(line, READ, show_size, row->counters.bytes_read);
		set_amount(line, WRITTEN, show_size, row->counters.bytes_written);
		if (!details || !details->replies.total)
			continue;
		table_set(line, REPLIES, show_count(details->replies.total).text);
		table_set(line, TYPICAL,
			  show_latency(histogram_percentile(&details->replies, 50)).text);
		table_set(line, LONGEST, show_latency(details->replies.max).text);
	}
	end_table(page, &table, rows->count, limit);
}

void put_programs(struct page *page, const struct analysis_result *result, size_t limit)
{
	enum { PROCESSES, LIFETIME, CPU, IO, WAIT, CALLS, READ, WRITTEN };
	const struct row_list *rows = &result->rows[BY_PROGRAM];
	struct table table = {
		.headings = {"RUNS", "LIFETIME", "CPU", "I/O", "WAIT", "CALLS", "READ", "WRITTEN"},
		.name_heading = "PROGRAM"};

	for (size_t i = 0; i < MIN(rows->count, limit); i++) {
		const struct row *row = rows->items[i];
		const struct counters *counters = &row->counters;
		struct table_line *line = table_add(&table, row->key->data);

		if (row->details) {
			set_amount(line, PROCESSES, show_count, row->details->processes);
			set_amount(line, LIFETIME, show_latency, row->details->lifetime);
			set_amount(line, CPU, show_latency, row->details->cpu);
		}
		set_amount(line, IO, show_latency, counters->time - counters->wait_time);
		set_amount(line, WAIT, show_latency, counters->wait_time);
		set_amount(line, CALLS, show_count, counters->calls);
		set_amount(line, READ, show_size, counters->bytes_read);
		set_amount(line, WRITTEN, show_size, counters->bytes_written);
	}
	end_table(page, &table, rows->count, limit);
}

void put_tree(struct page *page, const struct analysis_result *result, size_t limit)
{
	enum { PID, START, LIFETIME, CPU, STATUS };
	struct table table = {.headings = {"PID", "START", "LIFETIME", "CPU", "STATUS"},
			      .name_heading = "COMMAND"};

	limit = limit ?: SIZE_MAX;
	for (size_t i = 0; i < MIN(result->tree_size, limit); i++) {
		const struct process_node *node = result->tree[i];
		AUTO_BUFFER struct buffer name = {0};

		buffer_printf(&name, "%*s", 2 * (int)MIN(node->depth, (size_t)DEEPEST_INDENT), "");
		put_command(&name, node, false);

		struct table_line *line = table_add(&table, buffer_string(&name));

		table_set(line, PID, name_or_number(NULL, node->pid).text);
		table_set(line, START, node->start ? show_time(node->start).text : "0");
		table_set(line, LIFETIME, show_latency((uint64_t)node->dur).text);
		set_amount(line, CPU, show_latency, node->cpu);
		table_set(line, STATUS,
			  node->ending.known ? show_ending(&node->ending).text : "running");
	}
	end_table(page, &table, result->tree_size, limit);
}
