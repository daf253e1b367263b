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

/* A miss is part of a search path, or is of a module that Python has not compiled. */
enum { MARK_SEARCH, MARK_BYTECODE };

enum { RECENT_MISSES = 8 };

/* The failed lookups since a process's latest exec. */
struct miss_history {
	uint32_t ordinal; /* of the process when it began to count */
	int64_t misses;
	const struct text *recent[RECENT_MISSES]; /* their paths, which are the keys of rows */
};

static struct miss_history *history_of(const struct rule_context *context,
				       struct process_state *process)
{
	struct miss_history *history = rule_process_state(context, process);

	if (history->ordinal != process->ordinal)
		*history = (struct miss_history){.ordinal = process->ordinal};
	return history;
}

/* Whether the name has just been missed in another directory. */
static bool continues_search(const struct miss_history *history, const struct text *path)
{
	const char *name = last_component(path->data);

	for (size_t i = 0; i < RECENT_MISSES && history->recent[i]; i++)
		if (history->recent[i] != path && has_suffix(history->recent[i]->data, name) &&
		    strcmp(last_component(history->recent[i]->data), name) == 0)
			return true;
	return false;
}

static void observe(const struct rule_context *context, const struct access *access)
{
	const struct call_event *call = access->call;

	if ((call->error != ENOENT && call->error != ENOTDIR) || !access->state ||
	    !(call->op == OP_OPEN || call->row->classes & CLASS_PROCESS || access_examines(access)))
		return;

	struct miss_history *history = history_of(context, access->process);
	const struct text *path = access->state->key.row->key;
	bool searches = continues_search(history, path), bytecode = has_suffix(path->data, ".pyc");

	/* ENOTDIR is also the answer to "is this a directory?", about a file that is there. */
	if (call->error == ENOTDIR && (!searches || call->op == OP_OPEN))
		return;
	history->recent[history->misses++ % RECENT_MISSES] = path;
	rule_add_suspect(context, access_origin(access),
			 &(struct suspect){
				 .time = access->sample.time,
				 .needless = history->misses > PER_PROCESS_SPARE &&
					     (bytecode || !is_built_in(access)),
				 .marks = {[MARK_SEARCH] = searches, [MARK_BYTECODE] = bytecode},
				 .call = call->row->name,
			 });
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
	if (2 * cause->sum.marked[MARK_BYTECODE] > cause->sum.calls)
		return "Python finds no .pyc files, so it compiles the modules at each start: run "
		       "python -m compileall on them, or let it write them (no -B or "
		       "PYTHONDONTWRITEBYTECODE; PYTHONPYCACHEPREFIX if the directory is read-only)";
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
	if (3 * cause->sum.marked[MARK_SEARCH] >= cause->sum.calls)
		return "each name is tried in several directories: shorten the search path, or put "
		       "the busiest directory first";
	return "list each directory once and look names up in the list, or remember the misses";
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	buffer_puts(out, remedy(cause));
}

const struct finding_rule failed_lookups_rule = {
	.id = "failed-lookups",
	.state_sizes[PER_PROCESS] = sizeof(struct miss_history),
	.ops = OP_BIT(OP_OPEN) | OP_BIT(OP_META) | OP_BIT(OP_OTHER),
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
