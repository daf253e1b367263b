/* fd-leak: descriptors are opened, left unused and never closed. Tallied as a process ends. */
#include "analyze/rule.h"

enum { CALLS_MIN = 32 };

static bool holds(const struct rule_tally *sum)
{
	return sum->calls >= CALLS_MIN && 2 * sum->needless >= sum->calls;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	buffer_printf(out, "%s%s%s left idle and still open at the end",
		      counted(cause->sum.calls, "descriptor").text, cause->file ? " of " : "",
		      cause->file ? cause->what : "");
}

static void put_advice(struct buffer *out, const struct cause *cause UNUSED)
{
	buffer_puts(out, "close each one after use, on error paths too; at the limit (ulimit -n) "
			 "every open fails with EMFILE");
}

const struct finding_rule fd_leak_rule = {
	.id = "fd-leak",
	VERDICT_FUNCTIONS,
};
