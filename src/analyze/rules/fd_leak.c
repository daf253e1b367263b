/* fd-leak: descriptors are opened, left unused and never closed. Tallied as a process ends. */
#include "analyze/rules/source_language.h"

enum { CALLS_MIN = 32 };

/* Any process may leave this many descriptors for its exit to close. */
enum { FD_LEAK_SPARE = 16 };

/* A site whose older descriptors are often used again keeps them open on purpose. */
static bool is_cached(const struct call_origin *opener)
{
	return opener->site->revisits >= FD_LEAK_SPARE && opener->state &&
	       opener->state->key.row->kind == KIND_FILE;
}

static void observe_exit(const struct rule_context *context, const struct process_state *process)
{
	int fd_count = 0;

	for (const struct descriptor *each = process->descriptors; each; each = each->hh.next)
		if (each->opener.site && !is_cached(&each->opener))
			rule_add_suspect(context, each->opener,
					 &(struct suspect){.time = each->open_time,
							   .needless = ++fd_count > FD_LEAK_SPARE,
							   .call = "open"});
}

static bool holds(const struct rule_tally *sum)
{
	return sum->calls >= CALLS_MIN && 2 * sum->needless >= sum->calls;
}

/* To close them takes time, and saves none. */
static int64_t saving(const struct rule_tally *sum UNUSED)
{
	return 0;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	buffer_printf(out, "%s%s%s left idle and still open at the end",
		      counted(cause->sum.calls, "descriptor").text, cause->file ? " of " : "",
		      cause->file ? cause->what : "");
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	static const remedy_table remedies = {
		[SOURCE_UNKNOWN] = "close each one after use, on error paths too",
		[SOURCE_CXX] = "let an object own each one, and close it in its destructor",
		[SOURCE_RUST] = "drop each File after use: look for a collection that keeps them, "
				"mem::forget or into_raw_fd",
		[SOURCE_GO] = "Close each one after use; a defer in a loop runs only when the "
			      "function returns",
		[SOURCE_PYTHON] =
			"open each one in a with statement, and os.close what os.open returns",
		[SOURCE_JAVA] = "open each one in a try-with-resources statement",
		[SOURCE_JAVASCRIPT] =
			"close each one in a finally block, and destroy() unfinished streams",
	};

	buffer_printf(out, "%s; at the limit (ulimit -n) every open fails with EMFILE",
		      remedy_for(cause, remedies));
}

const struct finding_rule fd_leak_rule = {
	.id = "fd-leak",
	.always_shown = true,
	.independent = true,
	.observe_exit = observe_exit,
	.saving = saving,
	VERDICT_FUNCTIONS,
};
