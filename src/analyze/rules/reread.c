/* reread: the same bytes of an unchanged file are read again and again. */
#include "analyze/rule.h"

enum { PASSES_MIN = 3, BYTES_MIN = 1024 * 1024, CALLS_MIN = 100 };

/* What has been read of one version of a file. */
struct read_history {
	uint64_t version;
	int64_t bytes_read;
	int64_t extent; /* the highest offset reached */
};

/* Whatever was read beyond the highest offset reached must have been read before. */
static void observe(const struct rule_context *context, const struct access *access)
{
	struct file_state *file = access->state;

	if (!access->sample.placed || file->generated || access->sample.activity != ACTIVITY_FILE)
		return;

	struct read_history *history = rule_file_state(context, file);

	if (history->version != file->version)
		*history = (struct read_history){.version = file->version};
	history->extent =
		MAX(history->extent, bounded(access->call->source.offset) + access->sample.bytes);
	add_saturating(&history->bytes_read, access->sample.bytes);
	if (history->bytes_read <= history->extent)
		return;
	rule_add_suspect(
		context, access_origin(access),
		&(struct suspect){
			.time = access->sample.time,
			.bytes = MIN(access->sample.bytes, history->bytes_read - history->extent),
			.measure = history->bytes_read / history->extent,
			/* A small file that is opened anew each time is left to reopen. */
			.needless = access->descriptor &&
				    access->descriptor->end > access->call->source.offset,
			.call = access->call->row->name,
		});
}

static bool counts(const struct rule_tally *tally, const struct file_state *file UNUSED)
{
	return tally->most >= PASSES_MIN;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->bytes >= BYTES_MIN || sum->needless >= CALLS_MIN;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	buffer_printf(out, "%s of %s read again in %s, with no write in between: %s%s times over",
		      in_bytes(cause->sum.bytes).text, cause->what,
		      counted(cause->sum.calls, "call").text, cause->files > 1 ? "up to " : "",
		      show_count((uint64_t)cause->sum.most).text);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	if (cause->software == SOFTWARE_SHELL)
		buffer_puts(out,
			    "the shell's read fetches a block and seeks back for each line: "
			    "load the file once, with mapfile or $(cat), or let awk do the loop");
	else if (cause->software == SOFTWARE_COMPILER)
		buffer_puts(out, "precompile the common headers, or compile fewer, larger units");
	else if (cause->software == SOFTWARE_POSTGRES)
		buffer_puts(out, "raise shared_buffers, or add an index so that queries scan less");
	else if (cause->software == SOFTWARE_SQLITE)
		buffer_puts(out, "raise PRAGMA cache_size, add an index so that queries scan less, "
				 "or run them in one transaction");
	else
		buffer_puts(out,
			    "read it once and keep it in memory, or do all the work in one pass");
}

const struct finding_rule reread_rule = {
	.id = "reread",
	.state_sizes[PER_FILE] = sizeof(struct read_history),
	.ops = OP_BIT(OP_READ),
	.splits_by_file = true,
	.observe = observe,
	.counts = counts,
	.saving = saves_all,
	VERDICT_FUNCTIONS,
};
