/* repeated-stat: one process asks about the same unchanged file again and again. */
#include <errno.h>

#include "analyze/rule.h"

enum { PER_FILE_MIN = 5, NEEDLESS_MIN = 200 };

/* A descriptor that is examined less often than this is being watched. */
#define PAUSE_MAX (100 * MILLISECOND)

/* The processes that have asked about one version of a file. */
struct stat_history {
	uint64_t version;
	struct visitors processes;
};

static bool repeats(const struct rule_context *context, const struct access *access)
{
	if (access->descriptor)
		return access->descriptor->use == USE_STAT && access_pause(access) <= PAUSE_MAX;

	struct stat_history *history = rule_file_state(context, access->state);

	if (history->version != access->state->version)
		*history = (struct stat_history){.version = access->state->version};
	return visitors_return(&history->processes, access->process->ordinal);
}

/* An interpreter checks its own library at each import, and nothing can be done about that. */
static bool is_routine(const struct access *access)
{
	return access->state->runtime == RUNTIME_LANGUAGE &&
	       access->sample.activity == ACTIVITY_STARTUP;
}

static void observe(const struct rule_context *context, const struct access *access)
{
	/* realpath learns from EINVAL that a name is no link. */
	bool answered = access->succeeded || access->call->error == EINVAL;

	if (answered && access->state && !access->stream && access_examines(access) &&
	    repeats(context, access))
		rule_add_call(context, access, !is_routine(access));
}

static bool counts(const struct rule_tally *tally, const struct file_state *file UNUSED)
{
	return tally->calls >= PER_FILE_MIN;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->needless >= NEEDLESS_MIN;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	buffer_printf(out, "%s repeated %s calls on %s, with no write in between",
		      show_count((uint64_t)cause->sum.calls).text, cause->sum.call, cause->what);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	bool resolves = strstr(cause->via, "realpath") || strstr(cause->sum.call, "readlink");

	if (strcmp(cause->file->key.row->key->data, "/etc/localtime") == 0)
		buffer_puts(out,
			    "set TZ=:/etc/localtime, so that libc stops checking the time zone");
	else if (cause->software == SOFTWARE_PYTHON && cause->file->key.row->kind == KIND_DIR)
		buffer_puts(out, "each import checks every directory of the module path: shorten "
				 "PYTHONPATH and sys.path");
	else if (cause->software == SOFTWARE_COMPILER && resolves)
		buffer_puts(out, "gcc resolves each system header's path anew: pass "
				 "-fno-canonical-system-headers");
	else if (resolves)
		buffer_puts(out, "resolve each directory once, and keep the result");
	else
		buffer_puts(out, "ask once and keep the answer; to learn of changes, use inotify");
}

const struct finding_rule repeated_stat_rule = {
	.id = "repeated-stat",
	.state_sizes[PER_FILE] = sizeof(struct stat_history),
	.ops = OP_BIT(OP_META),
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
