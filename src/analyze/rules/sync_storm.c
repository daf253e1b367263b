/* sync-storm: the program waits for the disk after each small change. */
#include <fcntl.h>

#include "analyze/rules/source_language.h"

enum { NEEDLESS_MIN = 30, BATCH_MIN = 1024 * 1024 };

/* The call is a write to a file that was opened with O_SYNC or O_DSYNC. */
enum { MARK_WRITE };

/* Syncs further apart than this are taken to be periodic, and intended. */
#define PAUSE_MAX (250 * MILLISECOND)

/* A process's latest sync. */
struct sync_history {
	const struct file_state *synced;
	int64_t synced_at;
	int64_t unsynced; /* the bytes that it has written since */
};

/* What any process has written to a file since its latest sync. */
static int64_t *unsynced_of(const struct rule_context *context, struct file_state *file)
{
	return rule_file_state(context, file);
}

/* The bytes that a sync makes durable: those of its own file, if it has one. */
static int64_t take_unsynced(const struct rule_context *context, const struct access *access,
			     const struct sync_history *history)
{
	if (!access->state || strcmp(access->call->row->name, "syncfs") == 0)
		return history->unsynced;

	int64_t *unsynced = unsynced_of(context, access->state), bytes = *unsynced;

	*unsynced = 0;
	return bytes;
}

static void observe(const struct rule_context *context, const struct access *access)
{
	struct sync_history *history = rule_process_state(context, access->process);
	bool writes = access->call->op != OP_SYNC;

	if (writes) {
		bool copies = access->call->op == OP_COPY;
		const struct file *file = copies ? access->call->target.file : access->file;
		struct file_state *state = copies ? access->target : access->state;

		if (is_stream(file))
			return;
		add_saturating(&history->unsynced, MAX(access->sample.bytes, 0));
		if (state)
			add_saturating(unsynced_of(context, state), MAX(access->sample.bytes, 0));
		if (copies || !file || !(file->open_flags & O_DSYNC))
			return;
	}
	/* It only starts writeback, as a way to avoid long syncs. */
	if (!access->succeeded || access->call->row->action == DOES_SYNC_RANGE)
		return;

	int64_t bytes = take_unsynced(context, access, history);
	/* To go through many files once, with no write between them, is already a batch. */
	bool batch = !history->unsynced && access->state && access->state != history->synced;

	rule_add_suspect(context, access_origin(access),
			 &(struct suspect){
				 .time = access->sample.time,
				 .bytes = bytes,
				 .measure = access->sample.time,
				 .needless = !batch && history->synced_at &&
					     MAX(bytes, history->unsynced) < BATCH_MIN &&
					     access->start - history->synced_at <= PAUSE_MAX,
				 .marks = {[MARK_WRITE] = writes},
				 .call = access->call->row->name,
			 });
	history->unsynced = 0;
	history->synced = access->state;
	history->synced_at = access->end;
}

/* A large file that is filled and synced once is no part of the storm, and would skew its bytes. */
static bool counts(const struct rule_tally *tally, const struct file_state *file UNUSED)
{
	return tally->needless || tally->bytes / tally->calls < BATCH_MIN;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->needless >= NEEDLESS_MIN && 2 * sum->needless >= sum->calls;
}

static bool by_open_flag(const struct cause *cause)
{
	return 2 * cause->sum.marked[MARK_WRITE] > cause->sum.calls;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	const struct rule_tally *sum = &cause->sum;

	put_calls(out, sum, sum->marked[MARK_WRITE] == sum->calls ? "synchronous " : "");
	put_on_files(out, cause);
	if (sum->time) /* an strace log may have no times */
		buffer_printf(out, ", %s each", show_time(sum->time / sum->calls).text);
	if (sum->bytes >= sum->calls)
		buffer_printf(out, ", one for every %s written",
			      in_bytes(sum->bytes / sum->calls).text);
}

static const char *batch_remedy(const struct cause *cause)
{
	static const remedy_table remedies = {
		[SOURCE_UNKNOWN] = "sync once for a batch of writes",
		[SOURCE_RUST] = "call sync_all or sync_data once for a batch of writes",
		[SOURCE_GO] = "call File.Sync once for a batch of writes",
		[SOURCE_PYTHON] = "call os.fsync once for a batch of writes",
		[SOURCE_JAVA] = "call force or sync once for a batch of writes",
		[SOURCE_JAVASCRIPT] = "call fs.fsync once for a batch of writes",
	};

	if (cause_is_redis(cause))
		return "send commands in a pipeline, or set appendfsync everysec";
	if (by_open_flag(cause))
		return "open it without O_SYNC or O_DSYNC, and sync once for a batch";
	if (cause->files * 2 > cause->sum.calls)
		return "write all the files first, then call syncfs once";
	return cause->file ? remedy_for(cause, remedies) : remedies[SOURCE_UNKNOWN];
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	const char *path = cause_path(cause);

	if (cause->software == SOFTWARE_SQLITE || strstr(path, "-journal"))
		buffer_puts(out,
			    "each commit syncs: wrap the statements in BEGIN and COMMIT, or set "
			    "PRAGMA journal_mode=WAL and synchronous=NORMAL, with which a power "
			    "failure can lose the last commits");
	else if (cause->software == SOFTWARE_POSTGRES && strstr(path, "pg_wal"))
		buffer_puts(out, "each commit syncs: use larger transactions, or synchronous_commit"
				 "=off where losing the last ones in a crash is acceptable");
	else
		buffer_printf(out, "%s; a power failure can then lose what is not yet synced",
			      batch_remedy(cause));
}

const struct finding_rule sync_storm_rule = {
	.id = "sync-storm",
	.explains_others = true,
	.state_sizes[PER_PROCESS] = sizeof(struct sync_history),
	.state_sizes[PER_FILE] = sizeof(int64_t),
	.ops = OP_BIT(OP_SYNC) | OP_BIT(OP_WRITE) | OP_BIT(OP_COPY),
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
