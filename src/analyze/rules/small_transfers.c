/* small-reads and small-writes: runs of tiny transfers that one larger call could do. */
#include "analyze/rules/buffering.h"

enum { SMALL_MAX = 1023, PER_FILE_MIN = 4, NEEDLESS_MIN = 256 };

/* Calls further apart than this follow the pace of something else; a buffer would delay them. */
#define PAUSE_MAX (50 * MILLISECOND)

/* Whether the thread talks back and forth with one peer over two pipes. */
static bool is_dialogue(const struct access *access, bool writes)
{
	const struct file_state *here = access->state, *there = access->thread->last_stream;

	if (!access->stream || !there || access->thread->last_wrote == writes)
		return false;

	pid_t peer = writes ? here->reader : here->writer;

	return peer && peer == (writes ? there->writer : there->reader);
}

static void observe(const struct rule_context *context, const struct access *access,
		    enum use mergeable)
{
	if (!access->state || access->sample.bytes <= 0 || access->state->generated ||
	    access->sample.activity == ACTIVITY_STARTUP || access->file->kind == KIND_TTY ||
	    (access->stream && access->file->kind != KIND_PIPE &&
	     access->file->kind != KIND_SOCKET))
		return;

	bool follows = access->descriptor && access->descriptor->use == mergeable &&
		       access_pause(access) <= PAUSE_MAX &&
		       access->sample.placed == access->sample.sequential;

	rule_add_call(context, access, follows && !is_dialogue(access, mergeable == USE_WRITE));
}

static void observe_read(const struct rule_context *context, const struct access *access)
{
	if (access->requested > 0 && access->requested <= SMALL_MAX)
		observe(context, access, USE_FULL_READ);
}

static void observe_write(const struct rule_context *context, const struct access *access)
{
	if (access->sample.bytes <= SMALL_MAX)
		observe(context, access, USE_WRITE);
}

/* Each file needs a call of its own, and its last piece is often small. */
static bool counts(const struct rule_tally *tally, const struct file_state *file UNUSED)
{
	return tally->calls >= PER_FILE_MIN && 3 * tally->needless >= 2 * tally->calls;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->needless >= NEEDLESS_MIN;
}

static void put_read_evidence(struct buffer *out, const struct cause *cause)
{
	put_transfers(out, &cause->sum, "read");
	buffer_printf(out, " from %s", cause->what);
}

static void put_write_evidence(struct buffer *out, const struct cause *cause)
{
	put_transfers(out, &cause->sum, "write");
	buffer_printf(out, " to %s", cause->what);
}

const struct finding_rule small_reads_rule = {
	.id = "small-reads",
	.is_cached = true,
	.ops = OP_BIT(OP_READ),
	.splits_by_file = true,
	.observe = observe_read,
	.counts = counts,
	.holds = holds,
	.put_evidence = put_read_evidence,
	.put_advice = put_read_advice,
};

const struct finding_rule small_writes_rule = {
	.id = "small-writes",
	.is_cached = true,
	.ops = OP_BIT(OP_WRITE),
	.splits_by_file = true,
	.observe = observe_write,
	.counts = counts,
	.holds = holds,
	.put_evidence = put_write_evidence,
	.put_advice = put_write_advice,
};
