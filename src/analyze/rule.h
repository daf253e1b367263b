/*
 * A rule finds one kind of waste. It tallies the calls that look wrong. For a result, the
 * tallies of one call site are added up into a cause, which the rule judges and describes.
 * To add one, write a file in rules/ and name it in rules/list.def.
 */
#pragma once

#include <sys/stat.h>

#include "analyze/access.h"
#include "analyze/tallies.h"
#include "analyze/wording.h"
#include "base/clock.h"

/* What a rule keeps its own state for. */
enum rule_scope { PER_THREAD, PER_PROCESS, PER_FILE, SCOPE_COUNT };

/* One rule within one analysis. */
struct rule_context {
	const struct finding_rule *rule;
	struct tallies *tallies;
	/* A thread, process or file has one block for the states of all rules. */
	const size_t *block_sizes; /* by scope */
	size_t state_offsets[SCOPE_COUNT];
	struct arena *file_blocks;
};

struct cause {
	struct rule_tally sum;
	const struct file_state *file; /* the one with the most calls; may be NULL */
	int64_t file_calls;	       /* its part of the sum */
	int64_t files;
	const char *what; /* names the files: "out.log and 2 other paths"; "" for none */
	const struct call_site *site;
	const char *via;     /* the libc entry point, or "" */
	const char *program; /* its name, or "" */
	enum software software;
};

struct finding_rule {
	const char *id;
	unsigned ops; /* a bit for each enum op that observe() wants */
	/* Where the site does not tell causes apart, a few files are a cause each. */
	bool splits_by_file;
	/* Its calls are single long waits, not a habit that repeats, so the slowest is no outlier.
	 */
	bool measures_waits;
	/* Its calls repeat or continue others, so the kernel's caches serve them. */
	bool is_cached;
	/* Its harm is not its time, so the report shows it however short it is. */
	bool always_shown;
	/* Other findings on its files follow from it and are dropped, unless they are
	 * `independent`. */
	bool explains_others, independent;
	/* The size of its own state in each scope: see rule_thread_state(). */
	size_t state_sizes[SCOPE_COUNT];

	/* These three tally calls, and each may be NULL. The first takes a call that has ended. */
	void (*observe)(const struct rule_context *context, const struct access *access);
	/*
	 * A call that has not returned after `time`, and a process at its end. A snapshot calls
	 * them too, for tasks that go on, so they must not change any state.
	 */
	void (*observe_blocked)(const struct rule_context *context, const struct blocked_call *call,
				int64_t time);
	void (*observe_exit)(const struct rule_context *context,
			     const struct process_state *process);

	/* Whether one file's calls count at all; may be NULL. `file` may be NULL too. */
	bool (*counts)(const struct rule_tally *tally, const struct file_state *file);
	/* Whether the sum over the files that count is a finding. */
	bool (*holds)(const struct rule_tally *sum);
	/* The time that the advice would save. If NULL, it is that of the needless calls. */
	int64_t (*saving)(const struct rule_tally *sum);
	void (*put_evidence)(struct buffer *out, const struct cause *cause);
	void (*put_advice)(struct buffer *out, const struct cause *cause);
};

#define OP_BIT(op) (1U << (op))
/* The members that every rule has, for a file that names its functions after them. */
#define VERDICT_FUNCTIONS .holds = holds, .put_evidence = put_evidence, .put_advice = put_advice

/* The rule's own state for a thread, which is zero at first and is freed with the thread. */
static inline void *rule_thread_state(const struct rule_context *context, struct thread *thread)
{
	if (!thread->rule_states)
		thread->rule_states = xcalloc(1, context->block_sizes[PER_THREAD]);
	return thread->rule_states + context->state_offsets[PER_THREAD];
}

/* An exec keeps it, but changes process->ordinal. */
static inline void *rule_process_state(const struct rule_context *context,
				       struct process_state *process)
{
	if (!process->rule_states)
		process->rule_states = xcalloc(1, context->block_sizes[PER_PROCESS]);
	return process->rule_states + context->state_offsets[PER_PROCESS];
}

/* A write keeps it, but changes file->version. There may be very many files: keep it small. */
static inline void *rule_file_state(const struct rule_context *context, struct file_state *file)
{
	if (!file->rule_states)
		file->rule_states =
			arena_alloc(context->file_blocks, context->block_sizes[PER_FILE]);
	return file->rule_states + context->state_offsets[PER_FILE];
}

static inline void rule_add_suspect(const struct rule_context *context, struct call_origin origin,
				    const struct suspect *suspect)
{
	tallies_add(context->tallies, context->rule, origin, suspect);
}

/* A small call that reaches no disk takes longer than this only by waiting for a peer or a CPU. */
#define MEMORY_CALL_MAX (10 * MICROSECOND)

/* A call on a file that takes this long is slow, and so is one still blocked at the end. */
#define SLOW_CALL_MIN (100 * MILLISECOND)

/* Whether a server or a FUSE program answers for the file. Takes NULL. */
bool is_remote(const struct file_state *file);
/* For a call that the kernel's caches can serve: an estimate of its untraced time, or 0. */
int64_t estimate_cached_time(const struct access *access);

/* Tallies a call with its duration as the time, and its size as the measure. */
static inline void rule_add_call(const struct rule_context *context, const struct access *access,
				 bool needless)
{
	int64_t time = access->sample.time, bytes = MAX(access->sample.bytes, 0);
	bool in_memory = access->stream || (access->file && S_ISCHR(access->file->mode));

	rule_add_suspect(context, access_origin(access),
			 &(struct suspect){
				 .time = in_memory ? MIN(time, MEMORY_CALL_MAX) : time,
				 .untraced_time = context->rule->is_cached
							  ? estimate_cached_time(access)
							  : 0,
				 .bytes = bytes,
				 .measure = bytes,
				 .needless = needless,
				 .call = access->call->row->name,
			 });
}

/* " on out.log", or nothing for calls on no file. */
void put_on_files(struct buffer *out, const struct cause *cause);
/* "100 fdatasync and 40 fsync calls". `adjective` is empty, or ends with a space. */
void put_calls(struct buffer *out, const struct rule_tally *sum, const char *adjective);
/* The path of the file with the most calls, or "". */
const char *cause_path(const struct cause *cause);
/* For `saving`, where the advice does away with every call that was tallied. */
int64_t saves_all(const struct rule_tally *sum);
/* "48,000 writes of 1 byte", "300 reads of about 80 bytes". */
void put_transfers(struct buffer *out, const struct rule_tally *sum, const char *noun);
