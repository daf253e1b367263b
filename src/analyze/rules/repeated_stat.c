/* repeated-stat: one process asks about the same unchanged file again and again. */
#include <errno.h>

#include "analyze/rules/source_language.h"

enum { PER_FILE_MIN = 5, NEEDLESS_MIN = 200 };

/* A descriptor that is examined less often than this is being watched. */
#define PAUSE_MAX (100 * MILLISECOND)

/* The processes that have asked about one version of a file. */
struct stat_history {
	uint64_t version;
	struct visitors processes;
};

/* A thread's latest open. Layers of a library each examine the new descriptor. */
struct fresh_descriptor {
	uint64_t opening;
	int spare; /* the repeats that still belong to the open */
};

enum { REPEATS_PER_OPEN = 2 };

static bool belongs_to_open(const struct rule_context *context, const struct access *access)
{
	struct fresh_descriptor *fresh = rule_thread_state(context, access->thread);

	if (fresh->opening != access->descriptor->opening || !fresh->spare)
		return false;
	fresh->spare--;
	return true;
}

static bool repeats(const struct rule_context *context, const struct access *access)
{
	if (access->descriptor)
		return access->descriptor->use == USE_STAT && access_pause(access) <= PAUSE_MAX &&
		       !belongs_to_open(context, access);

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

	if (access->sample.opens && access->file)
		*(struct fresh_descriptor *)rule_thread_state(context, access->thread) =
			(struct fresh_descriptor){access->file->opening, REPEATS_PER_OPEN};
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
	put_calls(out, &cause->sum, "repeated ");
	buffer_printf(out, " on %s, with no write in between", cause->what);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	static const remedy_table remedies = {
		[SOURCE_UNKNOWN] = "ask once and keep the answer; to learn of changes, use inotify",
		[SOURCE_CXX] =
			"ask once and keep the answer, such as a std::filesystem::file_status",
		[SOURCE_RUST] = "call fs::metadata once and keep the Metadata",
		[SOURCE_GO] = "call os.Stat once and keep the FileInfo",
		[SOURCE_PYTHON] =
			"ask once and keep the answer, as functools.cache and the entries "
			"of os.scandir do",
		[SOURCE_JAVA] = "call Files.readAttributes once and keep the result; to learn of "
				"changes, use a WatchService",
		[SOURCE_JAVASCRIPT] =
			"ask once and keep the answer; to learn of changes, use fs.watch",
	};
	bool python_directory =
		cause->software == SOFTWARE_PYTHON && cause->file->key.row->kind == KIND_DIR;
	bool imports = python_directory && (cause_passes_through(cause, "importlib") ||
					    !cause->site->culprit || !cause->site->culprit->lang);
	bool resolves = strstr(cause->via, "realpath") || strstr(cause->sum.call, "readlink");

	if (strcmp(cause->file->key.row->key->data, "/etc/localtime") == 0)
		buffer_puts(out,
			    "set TZ=:/etc/localtime, so that libc stops checking the time zone");
	else if (imports && 2 * cause->file_calls > cause->sum.calls)
		buffer_puts(out,
			    "each import checks its directory again: import rarely used "
			    "modules where they are needed; if these are no imports, ask once");
	else if (imports)
		buffer_puts(out, "each import checks every directory of the module path: shorten "
				 "PYTHONPATH and sys.path");
	else if (cause->software == SOFTWARE_COMPILER && resolves)
		buffer_puts(out, "gcc resolves each system header's path anew: pass "
				 "-fno-canonical-system-headers");
	else if (resolves)
		buffer_puts(out, "resolve each directory once, and keep the result");
	else
		buffer_puts(out, remedy_for(cause, remedies));
}

const struct finding_rule repeated_stat_rule = {
	.id = "repeated-stat",
	.is_cached = true,
	.state_sizes[PER_FILE] = sizeof(struct stat_history),
	.state_sizes[PER_THREAD] = sizeof(struct fresh_descriptor),
	.ops = OP_BIT(OP_META) | OP_BIT(OP_OPEN),
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
