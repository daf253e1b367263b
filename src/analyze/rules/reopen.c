/* reopen: one process opens the same file again and again. */
#include <linux/major.h>
#include <sys/sysmacros.h>

#include "analyze/rule.h"

enum { PER_FILE_MIN = 20, NEEDLESS_MIN = 90, NULL_MINOR = 3 };

static void observe(const struct rule_context *context, const struct access *access)
{
	const struct file *file = access->file;

	if (!access->sample.opens || !access->state || access->stream || file->kind == KIND_DIR ||
	    file->rdev == makedev(MEM_MAJOR, NULL_MINOR) || access->site->in_loader)
		return;

	bool again = visitors_return(&access->state->openers, access->process->ordinal);

	/* Most files are opened once, and need no tally. */
	if (again && !(file->flags & FILE_CREATED))
		rule_add_call(context, access, true);
}

static bool counts(const struct rule_tally *tally, const struct file_state *file UNUSED)
{
	return tally->calls >= PER_FILE_MIN;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->calls >= NEEDLESS_MIN;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	buffer_printf(out, "%s of %s", counted(cause->sum.calls, "repeated open").text,
		      cause->what);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	if (cause->software == SOFTWARE_SHELL)
		buffer_puts(out,
			    "redirect the whole loop once (done >>FILE), not each command in it");
	else if (cause->software == SOFTWARE_COMPILER)
		buffer_puts(out, "give the header an include guard, if it is not meant to repeat");
	else if (cause->file->generated)
		buffer_puts(out, "keep it open, and pread at offset 0 for fresh contents");
	else
		buffer_puts(out, "open it once and keep the descriptor, or keep what was read");
}

const struct finding_rule reopen_rule = {
	.id = "reopen",
	.ops = OP_BIT(OP_OPEN),
	.splits_by_file = true,
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
