/* slow-call: one call on a file takes long, and the amount of data does not explain it. */
#include "analyze/rule.h"

/* Any working disk moves a byte in this many nanoseconds: 10 MB a second. */
enum { TIME_PER_BYTE = 100 };

/* On a file that is only read, no amount of other data excuses a call this long. */
#define STALL_MIN SECOND

static void observe(const struct rule_context *context, const struct access *access)
{
	if (access->sample.time < SLOW_CALL_MIN || access->call->flags & CALL_DUR_IS_BOUND ||
	    access->sample.activity == ACTIVITY_WAIT || access->sample.activity == ACTIVITY_OTHER)
		return;
	rule_add_suspect(context, access_origin(access),
			 &(struct suspect){.time = access->sample.time,
					   .bytes = MAX(access->sample.bytes, 0),
					   .measure = access->sample.time,
					   .call = access->call->row->name});
}

static void observe_blocked(const struct rule_context *context, const struct blocked_call *call,
			    int64_t time)
{
	if (call->op != OP_LOCK)
		rule_add_suspect(context, call->origin,
				 &(struct suspect){.time = time,
						   .measure = time,
						   .unfinished = true,
						   .call = call->call});
}

/* Writeback charges one call for the data of many, so all the file's bytes are allowed for. */
static bool counts(const struct rule_tally *tally, const struct file_state *file)
{
	const struct counters *all = file ? &file->key.row->counters : NULL;

	if (!all || tally->unfinished)
		return true;
	if (!all->bytes_written && tally->most >= STALL_MIN)
		return tally->time / TIME_PER_BYTE > tally->bytes;
	return tally->time / TIME_PER_BYTE > MAX(all->bytes_read, all->bytes_written);
}

static bool holds(const struct rule_tally *sum)
{
	return sum->calls > 0;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	const struct rule_tally *sum = &cause->sum;

	if (sum->calls == 1)
		buffer_printf(out, "one %s", sum->call);
	else
		buffer_puts(out, counted(sum->calls, "slow call").text);
	put_on_files(out, cause);
	if (sum->calls == 1)
		buffer_puts(out, sum->unfinished ? " had not returned after " : " took ");
	else
		buffer_printf(out, ", the slowest %s taking ", sum->call);
	buffer_puts(out, show_time(sum->most).text);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	if (is_remote(cause->file))
		buffer_printf(out, "it is on %s: check the server, or work on a local copy",
			      cause->file->key.row->fstype->data);
	else if (strstr(cause->sum.call, "sync"))
		buffer_puts(out,
			    "the disk had much to write: see what else uses it (iostat -x), or "
			    "sync in a background thread, though a crash can then lose what the "
			    "program took for saved");
	else if (strstr(cause->sum.call, "open"))
		buffer_puts(out, "look for a slow or automounted file system on its path, a lease "
				 "on it, or a FIFO with no peer");
	else
		buffer_puts(out, "see whether its device is busy or failing (iostat -x, dmesg), or "
				 "move the call off the critical path");
}

const struct finding_rule slow_call_rule = {
	.id = "slow-call",
	.measures_waits = true,
	.observe_blocked = observe_blocked,
	.ops = ~OP_BIT(OP_LOCK),
	.splits_by_file = true,
	.observe = observe,
	.counts = counts,
	.saving = saves_all,
	VERDICT_FUNCTIONS,
};
