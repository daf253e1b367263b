#include "execute/show.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/units.h"

enum { MAX_ENTRIES_LISTED = 20 };

static const struct {
	const char *key, *words;
} reasons[SKIP_COUNT] = {
	[SKIP_SOCKETS] = {"sockets", "sockets"},
	[SKIP_PIPES] = {"pipes", "pipes"},
	[SKIP_TERMINALS] = {"terminals", "terminals"},
	[SKIP_DEVICES] = {"devices", "devices"},
	[SKIP_PROC] = {"proc", "/proc and /sys"},
	[SKIP_NO_IO] = {"no_file_io", "no file I/O: dup, fcntl, ioctl ..."},
	[SKIP_UNSAFE] = {"unsafe", "never made: exec, mount, mknod ..."},
	[SKIP_FAILED] = {"failed", "failed for a reason that cannot be rebuilt"},
	[SKIP_CONTENDED] = {"contended", "contended locks"},
	[SKIP_UNKNOWN] = {"unknown", "file or result unknown"},
	[SKIP_NOT_OPEN] = {"not_open", "their open diverged"},
};

static uint64_t skipped_for(const struct execution_summary *summary, enum skip reason)
{
	return summary->plan->recorded.skipped[reason] +
	       (summary->outcome ? summary->outcome->meter.skipped[reason] : 0);
}

static uint64_t skipped_total(const struct execution_summary *summary)
{
	uint64_t total = 0;

	for (enum skip reason = SKIP_SOCKETS; reason < SKIP_COUNT; reason++)
		total += skipped_for(summary, reason);
	return total;
}

static uint64_t per_second(uint64_t count, int64_t time)
{
	return time > 0 ? (uint64_t)MIN((double)count * SECOND / (double)time, 0x1p63) : 0;
}

static int64_t mean(const struct latency *latency)
{
	return (int64_t)(latency->sum / (double)MAX(latency->calls, 1U));
}

static void put_step_path(struct buffer *out, const struct replay_step *step)
{
	put_live_path(out, step->traits & STEP_SOURCE_FD ? step->source.handle->name
							 : step->source.name);
}

static struct shown show_result(const struct replay_step *step, int64_t result)
{
	struct shown shown;

	if (result < 0)
		snprintf(shown.text, sizeof(shown.text), "%s",
			 errno_name((int)-result) ?: "an error");
	else if (step_is_transfer(step))
		snprintf(shown.text, sizeof(shown.text), "%" PRId64 " bytes", result);
	else
		snprintf(shown.text, sizeof(shown.text), "success");
	return shown;
}

static void put_count(struct buffer *out, uint64_t count, const char *one, const char *many)
{
	buffer_printf(out, "%s %s", show_count(count).text, count == 1 ? one : many);
}

static int by_size(const void *left, const void *right)
{
	const struct node *a = *(const struct node *const *)left;
	const struct node *b = *(const struct node *const *)right;

	return (a->found_size < b->found_size) - (a->found_size > b->found_size);
}

static void text_largest(struct buffer *out, const struct execution_summary *summary)
{
	AUTO_FREE struct node **files = xcalloc(summary->needs.files + 1, sizeof(*files));
	struct node *node;
	size_t count = 0;

	LL_FOREACH (summary->plan->tree.nodes, node)
		if (node->presence == PRESENCE_FOUND && !node->merged && S_ISREG(node->mode) &&
		    node->opened)
			files[count++] = node;
	qsort(files, count, sizeof(*files), by_size);
	for (size_t i = 0; i < MIN(count, (size_t)MAX_ENTRIES_LISTED); i++) {
		AUTO_BUFFER struct buffer path = {0};

		put_live_path(&path, files[i]->origin);
		buffer_printf(out, "  %10s  ", show_size(files[i]->found_size).text);
		escape_terminal(out, path.data, path.size);
		buffer_putc(out, '\n');
	}
	if (count > MAX_ENTRIES_LISTED)
		buffer_puts(out, "         ...\n");
}

static void text_plan(struct buffer *out, const struct execution_summary *summary)
{
	const struct space_needs *needs = &summary->needs;
	const struct replay_outcome *outcome = summary->outcome;
	const struct meter *meter = outcome ? &outcome->meter : &summary->plan->recorded;

	buffer_puts(out, outcome ? "Built " : "Would build ");
	put_count(out, needs->directories, "directory, ", "directories, ");
	put_count(out, needs->files, "file and ", "files and ");
	put_count(out, needs->links, "link", "links");
	buffer_printf(out, " (%s) in ", show_size(needs->bytes).text);
	escape_terminal(out, summary->directory, strlen(summary->directory));
	if (outcome)
		buffer_printf(out, ", in %s", show_time(summary->build_time).text);
	buffer_putc(out, '\n');
	if (!outcome)
		text_largest(out, summary);
	buffer_puts(out, outcome ? "Ran " : "Would run ");
	put_count(out, meter->calls, "call of ", "calls of ");
	put_count(out, summary->plan->task_count, "thread", "threads");
	if (outcome)
		buffer_printf(out, "; %s diverged", show_count(outcome->diverged).text);
	else
		buffer_printf(out, ", reading %s and writing %s", show_size(meter->bytes_read).text,
			      show_size(meter->bytes_written).text);
	buffer_printf(out, "; %s skipped\n", show_count(skipped_total(summary)).text);
	for (enum skip reason = SKIP_SOCKETS; reason < SKIP_COUNT; reason++)
		if (skipped_for(summary, reason))
			buffer_printf(out, "  %10s  %s\n",
				      show_count(skipped_for(summary, reason)).text,
				      reasons[reason].words);
}

static void put_cell(struct buffer *out, const char *text, const char *suffix)
{
	buffer_printf(out, " %*s%s", 12 - (int)strlen(suffix), text, suffix);
}

static void put_pair(struct buffer *out, const char *label, struct shown original,
		     struct shown replay, const char *suffix)
{
	buffer_printf(out, "%-10s", label);
	put_cell(out, original.text, suffix);
	put_cell(out, replay.text, suffix);
	buffer_putc(out, '\n');
}

static void text_throughput(struct buffer *out, const struct meter *a, const struct meter *b)
{
	buffer_printf(out, "\n%-10s%13s%13s\n", "", "original", "replay");
	put_pair(out, "time", show_time(a->time), show_time(b->time), "");
	put_pair(out, "read", show_size(a->bytes_read), show_size(b->bytes_read), "");
	put_pair(out, "written", show_size(a->bytes_written), show_size(b->bytes_written), "");
	put_pair(out, "throughput",
		 show_size(per_second(a->bytes_read + a->bytes_written, a->time)),
		 show_size(per_second(b->bytes_read + b->bytes_written, b->time)), "/s");
	put_pair(out, "calls", show_count(per_second(a->calls, a->time)),
		 show_count(per_second(b->calls, b->time)), "/s");
}

static void text_latency(struct buffer *out, const struct meter *original,
			 const struct meter *replay)
{
	buffer_printf(out, "\n%-23s%26s%26s\n%-10s%13s%13s%13s%13s%13s\n", "", "mean",
		      "99th percentile", "latency", "calls", "original", "replay", "original",
		      "replay");
	for (enum op op = 0; op < OP_COUNT; op++) {
		const struct latency *a = &original->latency[op], *b = &replay->latency[op];

		if (!b->calls)
			continue;
		buffer_printf(out, "%-10s", op_name(op));
		put_cell(out, show_count(b->calls).text, "");
		put_cell(out, a->calls ? show_time(mean(a)).text : "?", "");
		put_cell(out, show_time(mean(b)).text, "");
		put_cell(out, a->calls ? show_time(latency_percentile(a, 99)).text : "?", "");
		put_cell(out, show_time(latency_percentile(b, 99)).text, "");
		buffer_putc(out, '\n');
	}
}

static void text_divergences(struct buffer *out, const struct replay_outcome *outcome)
{
	if (outcome->kept)
		buffer_puts(out, outcome->kept < outcome->diverged ? "\nThe first that diverged:\n"
								   : "\nDiverged:\n");
	for (size_t i = 0; i < outcome->kept; i++) {
		const struct replay_step *step = outcome->divergences[i].step;
		AUTO_BUFFER struct buffer path = {0};

		put_step_path(&path, step);
		buffer_printf(out, "  at %s, %s ", show_time(step->ts).text,
			      call_by_id(step->call)->name);
		escape_terminal(out, path.data, path.size);
		buffer_printf(out, ": %s, recorded %s\n",
			      show_result(step, outcome->divergences[i].result).text,
			      show_result(step, step->expected).text);
	}
}

void show_text(struct buffer *out, const struct execution_summary *summary)
{
	text_plan(out, summary);
	if (!summary->outcome) {
		buffer_printf(out, "Space needed: %s, of %s free\n",
			      show_size(summary->needs.peak_bytes).text,
			      show_size(summary->free_bytes).text);
		return;
	}
	if (summary->outcome->meter.calls) {
		text_throughput(out, &summary->plan->recorded, &summary->outcome->meter);
		text_latency(out, &summary->plan->recorded, &summary->outcome->meter);
	}
	text_divergences(out, summary->outcome);
}

static void json_meter(struct buffer *out, const char *key, const struct meter *meter)
{
	json_open(out, key);
	json_uint(out, "calls", meter->calls);
	json_uint(out, "time", meter->time);
	json_uint(out, "bytes_read", meter->bytes_read);
	json_uint(out, "bytes_written", meter->bytes_written);
	json_uint(out, "bytes_per_second",
		  per_second(meter->bytes_read + meter->bytes_written, meter->time));
	json_open(out, "latency");
	for (enum op op = 0; op < OP_COUNT; op++) {
		const struct latency *latency = &meter->latency[op];

		if (!latency->calls)
			continue;
		json_open(out, op_name(op));
		json_uint(out, "calls", latency->calls);
		json_uint(out, "mean", mean(latency));
		json_uint(out, "p50", latency_percentile(latency, 50));
		json_uint(out, "p99", latency_percentile(latency, 99));
		json_uint(out, "max", latency->max);
		buffer_putc(out, '}');
	}
	buffer_puts(out, "}}");
}

static void json_divergences(struct buffer *out, const struct replay_outcome *outcome)
{
	json_key(out, "divergences");
	buffer_putc(out, '[');
	for (size_t i = 0; i < outcome->kept; i++) {
		const struct replay_step *step = outcome->divergences[i].step;
		AUTO_BUFFER struct buffer path = {0};

		put_step_path(&path, step);
		buffer_puts(out, i ? ",{" : "{");
		json_uint(out, "ts", step->ts);
		json_string(out, "name", call_by_id(step->call)->name);
		json_string(out, "path", buffer_string(&path));
		json_string(out, "recorded", show_result(step, step->expected).text);
		json_string(out, "result", show_result(step, outcome->divergences[i].result).text);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}

void show_json(struct buffer *out, const struct execution_summary *summary)
{
	const struct replay_outcome *outcome = summary->outcome;

	buffer_putc(out, '{');
	json_string(out, "directory", summary->directory);
	json_open(out, "plan");
	json_uint(out, "directories", summary->needs.directories);
	json_uint(out, "files", summary->needs.files);
	json_uint(out, "links", summary->needs.links);
	json_uint(out, "bytes", summary->needs.bytes);
	json_uint(out, "threads", summary->plan->task_count);
	json_uint(out, "space_needed", summary->needs.peak_bytes);
	json_uint(out, "space_free", summary->free_bytes);
	buffer_putc(out, '}');
	json_uint(out, "skipped", skipped_total(summary));
	json_open(out, "skipped_by_reason");
	for (enum skip reason = SKIP_SOCKETS; reason < SKIP_COUNT; reason++)
		json_uint(out, reasons[reason].key, skipped_for(summary, reason));
	buffer_putc(out, '}');
	json_meter(out, "original", &summary->plan->recorded);
	if (outcome) {
		json_meter(out, "replay", &outcome->meter);
		json_uint(out, "build_time", summary->build_time);
		json_uint(out, "run", outcome->meter.calls);
		json_uint(out, "diverged", outcome->diverged);
		json_divergences(out, outcome);
	}
	buffer_puts(out, "}\n");
}
