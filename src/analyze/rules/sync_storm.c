/* sync-storm: the program waits for the disk after each small change. */
#include <fcntl.h>

#include "analyze/rule.h"

enum { NEEDLESS_MIN = 30, BATCH_MIN = 1024 * 1024 };

/* Syncs further apart than this are taken to be periodic, and intended. */
#define PAUSE_MAX (250 * MILLISECOND)

/* A process's latest sync. */
struct sync_history {
	const struct file_state *synced;
	int64_t synced_at;
	int64_t unsynced; /* the bytes that it has written since */
};

static void observe(const struct rule_context *context, const struct access *access)
{
	struct sync_history *history = rule_process_state(context, access->process);
	bool writes = access->call->op != OP_SYNC;

	if (writes && access->stream)
		return;
	if (writes)
		add_saturating(&history->unsynced, MAX(access->sample.bytes, 0));
	if (writes && !(access->file && access->file->open_flags & O_DSYNC))
		return;
	/* It only starts writeback, as a way to avoid long syncs. */
	if (!access->succeeded || access->call->row->action == DOES_SYNC_RANGE)
		return;

	/* To go through many files once, with no write between them, is already a batch. */
	bool batch = !history->unsynced && access->state && access->state != history->synced;

	rule_add_suspect(context, access_origin(access),
			 &(struct suspect){
				 .time = access->sample.time,
				 .bytes = history->unsynced,
				 .measure = access->sample.time,
				 .needless = !batch && history->synced_at &&
					     history->unsynced < BATCH_MIN &&
					     access->start - history->synced_at <= PAUSE_MAX,
				 .call = access->call->row->name,
			 });
	history->unsynced = 0;
	history->synced = access->state;
	history->synced_at = access->end;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->needless >= NEEDLESS_MIN && 2 * sum->needless >= sum->calls;
}

static bool by_open_flag(const struct cause *cause)
{
	return strstr(cause->sum.call, "write") != NULL;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	const struct rule_tally *sum = &cause->sum;

	buffer_printf(out, "%s %s%s calls", show_count((uint64_t)sum->calls).text,
		      by_open_flag(cause) ? "synchronous " : "", sum->call);
	put_on_files(out, cause);
	buffer_printf(out, ", %s each", show_time(sum->time / sum->calls).text);
	if (sum->bytes >= sum->calls)
		buffer_printf(out, ", one for every %s written",
			      in_bytes(sum->bytes / sum->calls).text);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	const char *path = cause->file ? cause->file->key.row->key->data : "";

	if (cause->software == SOFTWARE_SQLITE || strstr(path, "-journal"))
		buffer_puts(out,
			    "each commit syncs: wrap the statements in BEGIN and COMMIT, or set "
			    "PRAGMA journal_mode=WAL and synchronous=NORMAL");
	else if (cause->software == SOFTWARE_POSTGRES && strstr(path, "pg_wal"))
		buffer_puts(out, "each commit syncs: use larger transactions, or synchronous_commit"
				 "=off where losing the last ones in a crash is acceptable");
	else if (by_open_flag(cause))
		buffer_puts(out,
			    "open it without O_SYNC or O_DSYNC, and fdatasync once for a batch");
	else if (cause->files * 2 > cause->sum.calls)
		buffer_puts(out, "write all the files first, then call syncfs once");
	else
		buffer_puts(out, "sync once for a batch of writes, where they must be durable");
}

const struct finding_rule sync_storm_rule = {
	.id = "sync-storm",
	.explains_others = true,
	.state_sizes[PER_PROCESS] = sizeof(struct sync_history),
	.ops = OP_BIT(OP_SYNC) | OP_BIT(OP_WRITE),
	.observe = observe,
	VERDICT_FUNCTIONS,
};
