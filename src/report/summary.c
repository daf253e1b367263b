#include "report/summary.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/output.h"

struct call_totals {
	char *name;
	uint64_t calls, errors, bytes, time;
	uint64_t min_time, max_time;
	uint64_t rank; /* the largest comes first */
	bool moves_bytes;
	UT_hash_handle hh;
};

struct summary {
	struct sink sink;
	struct output output;
	enum summary_order order;
	struct call_totals *by_name;
	struct call_totals *by_id[CALL_COUNT];
	uint64_t gaps;
	/* Calls that never returned. The next event of another type tells how long they lasted. */
	struct unfinished_call {
		struct call_totals *tally;
		int64_t start;
	} * unfinished;
	size_t unfinished_count, unfinished_capacity;
};

static struct call_totals *find_tally(struct summary *summary, const struct call *row)
{
	struct call_totals *tally = row->id < CALL_COUNT ? summary->by_id[row->id] : NULL;

	if (tally)
		return tally;
	HASH_FIND_STR(summary->by_name, row->name, tally);
	if (!tally) {
		tally = NEW(struct call_totals);
		tally->name = xstrdup(row->name);
		tally->min_time = UINT64_MAX;
		HASH_ADD_KEYPTR(hh, summary->by_name, tally->name, strlen(tally->name), tally);
	}
	if (row->id < CALL_COUNT)
		summary->by_id[row->id] = tally;
	return tally;
}

static void count_time(struct call_totals *tally, uint64_t time)
{
	tally->time += time;
	tally->min_time = MIN(tally->min_time, time);
	tally->max_time = MAX(tally->max_time, time);
}

static void end_unfinished(struct summary *summary, int64_t now)
{
	while (summary->unfinished_count) {
		const struct unfinished_call *call =
			&summary->unfinished[--summary->unfinished_count];

		if (now > call->start)
			count_time(call->tally, (uint64_t)now - (uint64_t)call->start);
	}
}

static void count_call(struct summary *summary, const struct event *event)
{
	const struct call_event *call = &event->call;
	struct call_totals *tally = find_tally(summary, call->row);

	tally->calls++;
	tally->errors += call->error != 0;
	if (call->bytes >= 0) {
		tally->bytes += (uint64_t)call->bytes;
		tally->moves_bytes = true;
	}
	if (call->dur >= 0)
		count_time(tally, (uint64_t)call->dur);
	if (!call_never_returned(call))
		return;
	GROW(summary->unfinished, summary->unfinished_capacity, summary->unfinished_count + 1);
	summary->unfinished[summary->unfinished_count++] =
		(struct unfinished_call){tally, event->ts};
}

static int summary_write(struct sink *sink, const struct event *event)
{
	struct summary *summary = container_of(sink, struct summary, sink);

	if (event->type == EVENT_CALL)
		count_call(summary, event);
	else if (event->type != EVENT_PENDING)
		end_unfinished(summary, event->ts);
	summary->gaps += event->type == EVENT_GAP;
	return summary->output.started ? 0 : output_start(&summary->output);
}

static uint64_t rank_of(const struct call_totals *tally, enum summary_order order)
{
	switch (order) {
	case ORDER_TIME:
		return tally->time;
	case ORDER_MIN_TIME:
		return tally->min_time == UINT64_MAX ? 0 : tally->min_time;
	case ORDER_MAX_TIME:
		return tally->max_time;
	case ORDER_AVG_TIME:
		return tally->time / tally->calls;
	case ORDER_CALLS:
		return tally->calls;
	case ORDER_ERRORS:
		return tally->errors;
	case ORDER_BYTES:
		return tally->bytes;
	default:
		return 0;
	}
}

static int compare_tallies(const struct call_totals *a, const struct call_totals *b)
{
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void put_cell(struct buffer *out, int width, uint64_t value, bool shown)
{
	if (shown)
		buffer_printf(out, "%*" PRIu64 " ", width, value);
	else
		buffer_printf(out, "%*s ", width, "");
}

static void put_row(struct buffer *out, const struct call_totals *tally, uint64_t total_time)
{
	double share = total_time ? 100.0 * (double)tally->time / (double)total_time : 0;

	buffer_printf(out, "%6.2f %11.6f ", share, (double)tally->time / SECOND);
	put_cell(out, 11, tally->calls ? tally->time / tally->calls / MICROSECOND : 0, true);
	put_cell(out, 9, tally->calls, true);
	put_cell(out, 9, tally->errors, tally->errors);
	put_cell(out, 13, tally->bytes, tally->moves_bytes);
	escape_terminal(out, tally->name, strlen(tally->name));
	buffer_putc(out, '\n');
}

static void put_table(struct summary *summary)
{
	static const char rule[] = "------ ----------- ----------- --------- --------- "
				   "------------- ----------------\n";
	struct buffer *out = &summary->output.buffer;
	struct call_totals total = {.name = "total"};

	for (struct call_totals *tally = summary->by_name; tally; tally = tally->hh.next) {
		tally->rank = rank_of(tally, summary->order);
		total.calls += tally->calls;
		total.errors += tally->errors;
		total.bytes += tally->bytes;
		total.time += tally->time;
		total.moves_bytes |= tally->moves_bytes;
	}
	if (summary->order != ORDER_NOTHING)
		HASH_SORT(summary->by_name, compare_tallies);

	buffer_puts(out,
		    "% time     seconds  usecs/call     calls    errors         bytes syscall\n");
	buffer_puts(out, rule);
	for (const struct call_totals *tally = summary->by_name; tally; tally = tally->hh.next)
		put_row(out, tally, total.time);
	buffer_puts(out, rule);
	put_row(out, &total, total.time);
	if (summary->gaps)
		buffer_printf(out,
			      "The trace has %" PRIu64 " gap%s: calls there are not counted.\n",
			      summary->gaps, summary->gaps == 1 ? "" : "s");
}

static void tally_free(struct call_totals *tally)
{
	free(tally->name);
	free(tally);
}

static int summary_finish(struct sink *sink)
{
	AUTO_FREE struct summary *summary = container_of(sink, struct summary, sink);

	if (summary->output.started)
		put_table(summary);
	free(summary->unfinished);
	HASH_RELEASE(summary->by_name, tally_free);
	return output_close(&summary->output);
}

struct sink *summary_sink_open(const struct destination *to, enum summary_order order)
{
	AUTO_FREE struct summary *summary = NEW(struct summary);

	if (output_open(&summary->output, to->name, to->append ? OUTPUT_APPEND : 0) < 0)
		return NULL;
	summary->sink = (struct sink){.write = summary_write, .finish = summary_finish};
	summary->order = order;
	return &TAKE(summary)->sink;
}
