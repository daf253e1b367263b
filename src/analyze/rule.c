#include "analyze/rule.h"

#include <fcntl.h>

#include "base/match.h"

/* What a small call takes when the kernel's caches serve it. An open can take longer. */
#define CACHED_CALL_MIN MICROSECOND
#define CACHED_CALL_MAX (2 * MICROSECOND)
/* Beyond this, such a call waited for a CPU or for writeback, which fewer calls would do too. */
#define CACHED_CALL_STALL (50 * MICROSECOND)

bool is_remote(const struct file_state *file)
{
	static const char *const names[] = {"nfs",  "cifs", "smb",  "fuse", "lustre",
					    "ceph", "9p",   "gpfs", NULL};
	const struct text *fstype = file ? file->key.row->fstype : NULL;

	return fstype && has_any_prefix(fstype->data, names);
}

/*
 * The duration of a call that stopped the program includes the waits of the program and the tracer
 * for a CPU. These vary by far more than such a call takes, so no fixed cost can be taken out.
 */
int64_t estimate_cached_time(const struct access *access)
{
	const struct call_event *call = access->call;

	if (call->flags & CALL_INJECTED || call->disk_read > 0 || is_remote(access->state) ||
	    (access->state && access->state->generated) ||
	    (access->file && access->file->open_flags & (O_DIRECT | O_DSYNC)))
		return 0;
	if (!call_stopped(call))
		return MIN(access->sample.time,
			   access->stream ? MEMORY_CALL_MAX : CACHED_CALL_STALL);
	return MIN(MAX(access->sample.time, CACHED_CALL_MIN),
		   call->op == OP_OPEN ? MEMORY_CALL_MAX : CACHED_CALL_MAX);
}

void put_on_files(struct buffer *out, const struct cause *cause)
{
	if (cause->file)
		buffer_printf(out, " on %s", cause->what);
}

void put_transfers(struct buffer *out, const struct rule_tally *sum, const char *noun)
{
	buffer_printf(out, "%s of %s%s", counted(sum->calls, noun).text,
		      sum->least == sum->most ? "" : "about ",
		      in_bytes(sum->bytes / sum->calls).text);
}

void put_calls(struct buffer *out, const struct rule_tally *sum, const char *adjective)
{
	struct named_count first = sum->names[0], second = sum->names[1];

	if (first.calls + second.calls < sum->calls) {
		buffer_printf(out, "%s %s%s and other calls", show_count((uint64_t)sum->calls).text,
			      adjective, sum->call);
		return;
	}
	if (second.calls > first.calls ||
	    (second.calls == first.calls && strcmp(second.name, first.name) < 0)) {
		first = sum->names[1];
		second = sum->names[0];
	}
	buffer_printf(out, "%s %s%s", show_count((uint64_t)first.calls).text, adjective,
		      first.name);
	if (second.calls)
		buffer_printf(out, " and %s %s", show_count((uint64_t)second.calls).text,
			      second.name);
	buffer_puts(out, " calls");
}

const char *cause_path(const struct cause *cause)
{
	return cause->file ? cause->file->key.row->key->data : "";
}

int64_t saves_all(const struct rule_tally *sum)
{
	return sum->time;
}
