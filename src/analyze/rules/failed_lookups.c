/* failed-lookups: a process tries many names that do not exist. */
#include <errno.h>

#include "analyze/rule.h"
#include "base/match.h"

/* Any program misses a few names as it starts. */
enum { PER_PROCESS_SPARE = 40, CALLS_MIN = 200 };

/* A search of the directories that a compiler or interpreter comes with cannot be avoided. */
static bool is_built_in(const struct access *access)
{
	return access->state->runtime == RUNTIME_LANGUAGE ||
	       (access->process->software == SOFTWARE_COMPILER &&
		has_prefix(access->file->path->data, "/usr/"));
}

struct miss_count {
	uint32_t ordinal; /* of the process when it began to count */
	int64_t misses;
};

/* Returns the number of failed lookups since the process's latest exec. */
static int64_t count_miss(const struct rule_context *context, struct process_state *process)
{
	struct miss_count *count = rule_process_state(context, process);

	if (count->ordinal != process->ordinal)
		*count = (struct miss_count){.ordinal = process->ordinal};
	return ++count->misses;
}

static void observe(const struct rule_context *context, const struct access *access)
{
	const struct call_event *call = access->call;

	if ((call->error != ENOENT && call->error != ENOTDIR) || !access->state)
		return;
	if (call->op == OP_OPEN || call->row->classes & CLASS_PROCESS || access_examines(access))
		rule_add_call(context, access,
			      count_miss(context, access->process) > PER_PROCESS_SPARE &&
				      !is_built_in(access));
}

/* To check that a name is free before making it is no search. */
static bool counts(const struct rule_tally *tally, const struct file_state *file)
{
	return !file->created || tally->calls >= CALLS_MIN;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->calls >= CALLS_MIN && 4 * sum->needless >= sum->calls;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	buffer_printf(out, "%s of %s", counted(cause->sum.calls, "failed lookup").text,
		      cause->what);
}

static const char *remedy(const struct cause *cause)
{
	if (cause->site->in_loader)
		return "shorten LD_LIBRARY_PATH and the program's RUNPATH, or list the "
		       "directories in ld.so.conf";
	if (2 * cause->file_calls > cause->sum.calls)
		return "remember that it is missing; to wait for it, use inotify";
	if (cause->software == SOFTWARE_COMPILER)
		return "each #include tries every -I directory in turn: drop the unused ones, and "
		       "put the busiest first";
	if (cause->software == SOFTWARE_MAKE)
		return "make looks for the sources of its implicit rules: run make -r, and shorten VPATH";
	if (cause->software == SOFTWARE_PYTHON)
		return "if these are imports, shorten PYTHONPATH and sys.path; else list each "
		       "directory once, and look names up in the list";
	if (cause->software == SOFTWARE_NODE)
		return "if these are modules, bundle them or require them by their full names; "
		       "else list each directory once";
	if (cause->software == SOFTWARE_SHELL || strstr(cause->sum.call, "exec"))
		return "if these are commands, shorten PATH or name them by their full paths";
	return "shorten the search path, remember misses, or list each directory once and look "
	       "names up in the list";
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	buffer_puts(out, remedy(cause));
}

const struct finding_rule failed_lookups_rule = {
	.id = "failed-lookups",
	.state_sizes[PER_PROCESS] = sizeof(struct miss_count),
	.ops = OP_BIT(OP_OPEN) | OP_BIT(OP_META) | OP_BIT(OP_OTHER),
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
