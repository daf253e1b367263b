/* reopen: one process opens the same file again and again. */
#include <fcntl.h>
#include <linux/major.h>
#include <sys/sysmacros.h>

#include "analyze/rules/source_language.h"

enum { PER_FILE_MIN = 20, NEEDLESS_MIN = 90, NULL_MINOR = 3 };

/* How the file was opened. */
enum { MARK_APPENDS, MARK_READS };

enum { FOLLOWED_FDS = 8 };

/* A process's descriptors from repeated opens, by the low bits of the fd. */
struct reopened {
	struct reopening {
		uint64_t opening;
		struct call_origin origin;
	} fds[FOLLOWED_FDS];
};

static struct reopening *reopening_of(const struct rule_context *context,
				      const struct access *access, int64_t fd)
{
	struct reopened *reopened = rule_process_state(context, access->process);

	return &reopened->fds[(uint64_t)fd % FOLLOWED_FDS];
}

/* The stats, seeks, ioctls and the close that come with a repeated open go when it goes. */
static void observe_related(const struct rule_context *context, const struct access *access)
{
	if (!access->descriptor || !access->descriptor->opening ||
	    (access->call->op == OP_META && !access_examines(access)))
		return;

	const struct reopening *reopening = reopening_of(context, access, access->descriptor->fd);
	int64_t time = estimate_cached_time(access) ?: access->sample.time;

	if (reopening->opening == access->descriptor->opening)
		tallies_add_related(context->tallies, context->rule, reopening->origin,
				    access_is_instant(access) ? MIN(time, MEMORY_CALL_MAX) : time);
}

static void observe_open(const struct rule_context *context, const struct access *access)
{
	const struct file *file = access->file;

	if (!access->sample.opens || !access->state || access->stream || file->kind == KIND_DIR ||
	    file->rdev == makedev(MEM_MAJOR, NULL_MINOR) || access->site->in_loader)
		return;

	bool again = visitors_return(&access->state->openers, access->process->ordinal);

	/* Most files are opened once, and need no tally. */
	if (!again || file->flags & FILE_CREATED)
		return;
	rule_add_suspect(
		context, access_origin(access),
		&(struct suspect){
			.time = access->sample.time,
			.untraced_time = estimate_cached_time(access),
			.needless = true,
			.marks = {[MARK_APPENDS] = file->open_flags & O_APPEND,
				  [MARK_READS] = (file->open_flags & O_ACCMODE) == O_RDONLY},
			.call = access->call->row->name,
		});
	*reopening_of(context, access, access->call->ret) =
		(struct reopening){file->opening, access_origin(access)};
}

static void observe(const struct rule_context *context, const struct access *access)
{
	if (access->call->op == OP_OPEN)
		observe_open(context, access);
	else
		observe_related(context, access);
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
	static const remedy_table for_logs = {
		[SOURCE_UNKNOWN] = "open it once and keep the descriptor",
		[SOURCE_CXX] = "keep one std::ofstream open",
		[SOURCE_RUST] = "open it once and keep the File",
		[SOURCE_GO] = "open it once and keep the *os.File; for a log, give that to log.New",
		[SOURCE_PYTHON] = "open it once and keep the file object; for a log, use "
				  "logging.FileHandler",
		[SOURCE_JAVA] =
			"keep one Writer open, from Files.newBufferedWriter, and flush what "
			"must survive a crash",
		[SOURCE_JAVASCRIPT] =
			"fs.appendFile opens it each time: keep one fd from fs.open, or "
			"one fs.createWriteStream, whose queue a crash loses",
		[SOURCE_PHP] = "call fopen once and keep the handle, in place of file_put_contents",
	};
	static const remedy_table for_reading = {
		[SOURCE_UNKNOWN] = "open it once and keep the descriptor, or keep what was read",
		[SOURCE_RUST] =
			"read it once and keep the result, as in a OnceLock, or keep the File",
		[SOURCE_GO] =
			"read it once and keep the result, as with sync.Once, or keep the *os.File",
		[SOURCE_PYTHON] = "read it once and keep the result, as with functools.cache",
		[SOURCE_JAVA] = "read it once and keep the result in a field",
		[SOURCE_JAVASCRIPT] =
			"read it once and keep the result in a variable of the module",
		[SOURCE_PHP] = "read it once and keep the result in a static variable",
		[SOURCE_SHELL] = "read it once into a variable, before the loop",
	};
	bool reads = 2 * cause->sum.marked[MARK_READS] > cause->sum.calls;

	if (cause->software == SOFTWARE_SHELL && !reads)
		buffer_puts(out,
			    "redirect the whole loop once (done >>FILE), not each command in it");
	else if (cause->software == SOFTWARE_COMPILER)
		buffer_puts(out, "give the header an include guard, if it is not meant to repeat");
	else if (cause->file->generated)
		buffer_puts(out, "keep it open, and pread at offset 0 for fresh contents");
	else if (2 * cause->sum.marked[MARK_APPENDS] > cause->sum.calls)
		buffer_puts(out, remedy_for(cause, for_logs));
	else if (reads && cause->file->key.row->kind == KIND_FILE)
		buffer_puts(out, remedy_for(cause, for_reading));
	else
		buffer_puts(out, for_logs[SOURCE_UNKNOWN]);
}

const struct finding_rule reopen_rule = {
	.id = "reopen",
	.state_sizes[PER_PROCESS] = sizeof(struct reopened),
	.ops = OP_BIT(OP_OPEN) | OP_BIT(OP_META) | OP_BIT(OP_SEEK) | OP_BIT(OP_CLOSE) |
	       OP_BIT(OP_OTHER),
	.splits_by_file = true,
	.observe = observe,
	.counts = counts,
	VERDICT_FUNCTIONS,
};
