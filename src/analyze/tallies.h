/* Sums of the calls that rules find suspect, by rule, call site, program and file. */
#pragma once

#include "analyze/tasks.h"

struct finding_rule;

enum { TALLY_NAMES = 2, TALLY_MARKS = 2 };

/* Its names last as long as the tallies that it comes from. */
struct rule_tally {
	int64_t calls, time, bytes;
	int64_t untraced_time;	     /* what they would take without the tracer */
	int64_t longest;	     /* the time of the slowest call */
	int64_t needless;	     /* those of the calls that the remedy would save */
	int64_t related_time;	     /* of other calls that the remedy would save with them */
	int64_t least, most;	     /* the rule's own measure of one call, such as its size */
	int64_t unfinished;	     /* calls that had not returned at the end */
	int64_t marked[TALLY_MARKS]; /* calls with each of the rule's own marks */
	pid_t peer;		     /* another process that had a part in it, or 0 */
	const char *call;	     /* the name of the call with the `most` */
	/* The calls by name. They add up to less than `calls` if there were more names. */
	struct named_count {
		const char *name;
		int64_t calls;
	} names[TALLY_NAMES];
};

/* One call, as a rule tallies it. */
struct suspect {
	int64_t time, bytes, measure;
	int64_t untraced_time; /* an estimate, or 0 if it is `time` */
	bool needless, unfinished;
	bool marks[TALLY_MARKS];
	pid_t peer;
	const char *call;
};

/* The calls that one rule tallied for one site, program and file. */
struct tally_slot {
	struct tally_key {
		const struct finding_rule *rule;
		struct call_origin origin;
	} key;
	struct rule_tally tally;
	struct tally_slot *next_of_file, *next;
};

/* Zero-initialise it. */
struct tallies {
	struct tally_slot *slots; /* all of them */
	size_t slot_count;
	int64_t dropped_calls; /* tallied, then forgotten for want of room */
	struct arena arena;
	/* A file lists its first few slots itself, which spares most calls a lookup here. */
	struct indexed_slot *index;
	struct call_name *call_names; /* one copy of each */
	bool temporary; /* it is freed before the files, so they must not list its slots */
};

void tallies_add(struct tallies *tallies, const struct finding_rule *rule,
		 struct call_origin origin, const struct suspect *suspect);
/* Adds to the `related_time` of calls that have been tallied. */
void tallies_add_related(struct tallies *tallies, const struct finding_rule *rule,
			 struct call_origin origin, int64_t time);
void tallies_deinit(struct tallies *tallies);

void tally_merge(struct rule_tally *into, const struct rule_tally *from);
