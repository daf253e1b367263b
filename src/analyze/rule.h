/*
 * A rule finds one kind of waste. It tallies the calls that look wrong; at the
 * end, the tallies of one site are added up into a cause, which the rule judges
 * and words. To add one, write a file in rules/ and list it in findings.c.
 */
#pragma once

#include <sys/stat.h>

#include "analyze/access.h"
#include "analyze/wording.h"
#include "base/clock.h"

struct findings;

struct rule_tally {
	int64_t calls, time, bytes;
	int64_t needless;    /* those of the calls that the remedy would save */
	int64_t least, most; /* the rule's own measure of one call, such as its size */
	int64_t unfinished;  /* calls that had not returned at the end */
	pid_t peer;	     /* another process that had a part in it, or 0 */
	char call[24];	     /* the name of the call with the `most` */
};

struct cause {
	struct rule_tally sum;
	const struct file_state *file; /* the one with the most calls; may be NULL */
	int64_t file_calls;	       /* its part of the sum */
	int64_t files;
	const char *what; /* names the files: "out.log and 2 other paths"; "" for none */
	const struct call_site *site;
	const char *via; /* the libc entry point, or "" */
	enum software software;
};

struct finding_rule {
	const char *id;
	unsigned ops; /* a bit for each enum op that observe() wants */
	/* Where the site does not tell causes apart, a few files are a cause each. */
	bool splits_by_file;
	void (*observe)(struct findings *findings, const struct access *access);
	/* Whether one file's calls count at all; may be NULL. `file` may be NULL too. */
	bool (*counts)(const struct rule_tally *tally, const struct file_state *file);
	bool (*holds)(const struct rule_tally *sum);
	void (*put_evidence)(struct buffer *out, const struct cause *cause);
	void (*put_advice)(struct buffer *out, const struct cause *cause);
};

#define OP_BIT(op) (1U << (op))
/* The members that every rule has, for a file that names its functions after them. */
#define VERDICT_FUNCTIONS .holds = holds, .put_evidence = put_evidence, .put_advice = put_advice

/* One call, as a rule tallies it. */
struct suspect {
	int64_t time, bytes, measure;
	bool needless, unfinished;
	pid_t peer;
	const char *call;
};

void findings_tally(struct findings *findings, const struct finding_rule *rule,
		    struct call_origin origin, const struct suspect *suspect);

/* A small call that reaches no disk takes longer than this only by waiting for a peer or a CPU. */
#define MEMORY_CALL_MAX (10 * MICROSECOND)

/* A call on a file that takes this long is slow, and so is one still blocked at the end. */
#define SLOW_CALL_MIN (100 * MILLISECOND)
/* Any process may leave this many descriptors for its exit to close. */
enum { FD_LEAK_SPARE = 16 };

/* Tallies a call at its own time, and with its size for a measure. */
static inline void findings_note(struct findings *findings, const struct finding_rule *rule,
				 const struct access *access, bool needless)
{
	int64_t time = access->sample.time, bytes = MAX(access->sample.bytes, 0);
	bool in_memory = access->stream || (access->file && S_ISCHR(access->file->mode));

	findings_tally(findings, rule, access_origin(access),
		       &(struct suspect){
			       .time = in_memory ? MIN(time, MEMORY_CALL_MAX) : time,
			       .bytes = bytes,
			       .measure = bytes,
			       .needless = needless,
			       .call = access->call->row->name,
		       });
}

/* " on out.log", or nothing for calls on no file. */
void put_on_files(struct buffer *out, const struct cause *cause);
/* "48,000 writes of 1 byte", "300 reads of about 80 bytes". */
void put_transfers(struct buffer *out, const struct rule_tally *sum, const char *noun);

extern const struct finding_rule small_reads_rule, small_writes_rule, reread_rule, reopen_rule,
	repeated_stat_rule, failed_lookups_rule, sync_storm_rule, fd_leak_rule, random_access_rule,
	busy_poll_rule, lock_wait_rule, slow_call_rule;
