/* random-access: small transfers jump about in a file, which defeats readahead. */
#include "analyze/rule.h"

enum { SIZE_MAX_SMALL = 64 * 1024, JUMP_MIN = 32 * 1024, JUMPS_MIN = 256 };

static void observe(const struct rule_context *context, const struct access *access)
{
	if (access->jump >= JUMP_MIN && access->sample.bytes <= SIZE_MAX_SMALL &&
	    access->sample.activity == ACTIVITY_FILE && !access->state->generated)
		rule_add_call(context, access, true);
}

static bool counts(const struct rule_tally *tally, const struct file_state *file)
{
	const struct counters *all = &file->key.row->counters;

	return tally->calls >= JUMPS_MIN / 4 && 2 * all->sequential <= all->placed;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->calls >= JUMPS_MIN;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	const struct counters *all = &cause->file->key.row->counters;

	put_transfers(out, &cause->sum, !all->writes ? "read" : !all->reads ? "write" : "transfer");
	buffer_printf(out, " at scattered offsets in %s (%s sequential)", cause->what,
		      show_share(all->sequential, all->placed).text);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	if (cause->software == SOFTWARE_SQLITE)
		buffer_puts(out, "raise PRAGMA cache_size or mmap_size, or work in key order");
	else if (cause->software == SOFTWARE_POSTGRES)
		buffer_puts(out,
			    "raise shared_buffers, or CLUSTER the table on the index in use; "
			    "CLUSTER locks out all reads and writes of the table until it is done");
	else
		buffer_puts(out, "sort the requests by offset and merge neighbours, or map or load "
				 "the file whole if it fits in memory");
}

const struct finding_rule random_access_rule = {
	.id = "random-access",
	.ops = OP_BIT(OP_READ) | OP_BIT(OP_WRITE),
	.splits_by_file = true,
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
