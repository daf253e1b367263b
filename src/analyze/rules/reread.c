/* reread: the same bytes of an unchanged file are read again and again. */
#include "analyze/rule.h"

enum { PASSES_MIN = 3, BYTES_MIN = 1024 * 1024, CALLS_MIN = 100 };

/* Whatever was read beyond the highest offset reached must have been read before. */
static void observe(struct findings *findings, const struct access *access)
{
	struct file_state *file = access->state;

	if (!access->sample.placed || file->generated || access->sample.activity != ACTIVITY_FILE)
		return;
	file->extent =
		MAX(file->extent, bounded(access->call->source.offset) + access->sample.bytes);
	add_saturating(&file->bytes_read, access->sample.bytes);
	if (file->bytes_read <= file->extent)
		return;
	findings_tally(findings, &reread_rule, access_origin(access),
		       &(struct suspect){
			       .time = access->sample.time,
			       .bytes = MIN(access->sample.bytes, file->bytes_read - file->extent),
			       .measure = file->bytes_read / file->extent,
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
	else if (cause->software == SOFTWARE_SQLITE)
		buffer_puts(out, "raise PRAGMA cache_size, add an index so that queries scan less, "
				 "or run them in one transaction");
	else
		buffer_puts(out,
			    "read it once and keep it in memory, or do all the work in one pass");
}

const struct finding_rule reread_rule = {
	.id = "reread",
	.ops = OP_BIT(OP_READ),
	.splits_by_file = true,
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
