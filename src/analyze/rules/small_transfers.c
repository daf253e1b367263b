/* small-reads and small-writes: runs of tiny transfers that one larger call could do. */
#include "analyze/rule.h"
#include "base/match.h"

enum { SMALL_MAX = 1023, PER_FILE_MIN = 4, NEEDLESS_MIN = 256, GOOD_SIZE = 64 * 1024 };

/* Calls further apart than this follow the pace of something else; a buffer would delay them. */
#define PAUSE_MAX (50 * MILLISECOND)

/* Whether the thread talks back and forth with one peer over two pipes. */
static bool is_dialogue(const struct access *access, bool writes)
{
	const struct file_state *here = access->state, *there = access->thread->last_stream;

	if (!access->stream || !there || access->thread->last_wrote == writes)
		return false;

	pid_t peer = writes ? here->reader : here->writer;

	return peer && peer == (writes ? there->writer : there->reader);
}

static void observe(const struct rule_context *context, const struct access *access,
		    enum use mergeable)
{
	if (!access->state || access->sample.bytes <= 0 || access->state->generated ||
	    access->sample.activity == ACTIVITY_STARTUP || access->file->kind == KIND_TTY ||
	    (access->stream && access->file->kind != KIND_PIPE &&
	     access->file->kind != KIND_SOCKET))
		return;

	bool follows = access->descriptor && access->descriptor->use == mergeable &&
		       access_pause(access) <= PAUSE_MAX &&
		       access->sample.placed == access->sample.sequential;

	rule_add_call(context, access, follows && !is_dialogue(access, mergeable == USE_WRITE));
}

static void observe_read(const struct rule_context *context, const struct access *access)
{
	if (access->requested > 0 && access->requested <= SMALL_MAX)
		observe(context, access, USE_FULL_READ);
}

static void observe_write(const struct rule_context *context, const struct access *access)
{
	if (access->sample.bytes <= SMALL_MAX)
		observe(context, access, USE_WRITE);
}

/* Each file needs a call of its own, and its last piece is often small. */
static bool counts(const struct rule_tally *tally, const struct file_state *file UNUSED)
{
	return tally->calls >= PER_FILE_MIN && 3 * tally->needless >= 2 * tally->calls;
}

static bool holds(const struct rule_tally *sum)
{
	return sum->needless >= NEEDLESS_MIN;
}

static void put_read_evidence(struct buffer *out, const struct cause *cause)
{
	put_transfers(out, &cause->sum, "read");
	buffer_printf(out, " from %s", cause->what);
}

static void put_write_evidence(struct buffer *out, const struct cause *cause)
{
	put_transfers(out, &cause->sum, "write");
	buffer_printf(out, " to %s", cause->what);
}

static bool is_stdio(const struct cause *cause)
{
	static const char *const parts[] = {"get", "put", "scanf", "printf", "fread", "fwrite"};
	const struct stack *stack = cause->site->stack;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(cause->via, parts[i]))
			return true;
	/* An inlined getc or putc enters glibc by no public name. */
	for (int32_t i = 0; stack && i < stack->site; i++)
		if (stack->frames[i].func && has_prefix(stack->frames[i].func->data, "_IO_file_"))
			return true;
	return false;
}

static const char *read_remedy(const struct cause *cause)
{
	switch (cause->software) {
	case SOFTWARE_DD:
		return "give dd a larger block, such as bs=64K";
	case SOFTWARE_SHELL:
		return "the shell's read takes a byte at a time: let awk or sed do the loop, or "
		       "take the input whole with $(cat)";
	case SOFTWARE_PYTHON:
		return "read through a buffered open(), not os.read or buffering=0";
	case SOFTWARE_NODE:
		return "use fs.readFile, or a stream with a large highWaterMark";
	case SOFTWARE_JAVA:
		return "wrap the stream in a BufferedInputStream";
	default:
		return is_stdio(cause) ? "give the stream a buffer with setvbuf"
				       : "read larger blocks into a buffer, or use fread";
	}
}

static const char *write_remedy(const struct cause *cause)
{
	switch (cause->software) {
	case SOFTWARE_DD:
		return "give dd a larger block, such as bs=64K";
	case SOFTWARE_SHELL:
		return "each echo or printf is one write: collect the text and print it once, or "
		       "let awk do the loop";
	case SOFTWARE_PYTHON:
		return "write through a buffered open(), without flush(), os.write or -u";
	case SOFTWARE_NODE:
		return "join the pieces before writing, or cork() the stream";
	case SOFTWARE_JAVA:
		return "wrap the stream in a BufferedOutputStream, and flush it less often";
	default:
		if (strstr(cause->via, "flush") || strstr(cause->via, "endl"))
			return "flush less often, so that the buffer can fill";
		if (is_stdio(cause))
			return "the stream is unbuffered or line-buffered: give it a full buffer "
			       "with setvbuf";
		return "buffer them";
	}
}

static void put_gain(struct buffer *out, const struct cause *cause, const char *remedy,
		     const char *noun)
{
	int64_t calls = cause->files + (cause->sum.bytes - 1) / GOOD_SIZE;

	buffer_printf(out, "%s; 64 KiB %s would need %s", remedy, noun,
		      counted(calls, "call").text);
}

static void put_read_advice(struct buffer *out, const struct cause *cause)
{
	put_gain(out, cause, read_remedy(cause), "reads");
}

static void put_write_advice(struct buffer *out, const struct cause *cause)
{
	put_gain(out, cause, write_remedy(cause), "writes");
}

const struct finding_rule small_reads_rule = {
	.id = "small-reads",
	.ops = OP_BIT(OP_READ),
	.splits_by_file = true,
	.observe = observe_read,
	.counts = counts,
	.holds = holds,
	.put_evidence = put_read_evidence,
	.put_advice = put_read_advice,
};

const struct finding_rule small_writes_rule = {
	.id = "small-writes",
	.ops = OP_BIT(OP_WRITE),
	.splits_by_file = true,
	.observe = observe_write,
	.counts = counts,
	.holds = holds,
	.put_evidence = put_write_evidence,
	.put_advice = put_write_advice,
};
