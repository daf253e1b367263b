/* Runs the rules, and turns what they tallied into findings. Zero-initialise it. */
#pragma once

#include "analyze/rule.h"

enum { RULE_COUNT = 12 };

extern const struct finding_rule *const rules[RULE_COUNT];

/* The calls that one rule tallied for one site, program and file. */
struct tally_slot {
	struct tally_key {
		const struct finding_rule *rule;
		struct call_origin origin;
	} key;
	struct rule_tally tally;
	struct tally_slot *next_of_file, *next;
};

struct findings {
	struct tally_slot *cells; /* all of them */
	size_t cell_count;
	int64_t dropped_calls; /* tallied, then forgotten for want of room */
	struct arena arena;
	/* A file lists its first few cells itself, which spares most calls a lookup here. */
	struct indexed_slot *index;
	const struct finding_rule *rules_of[OP_COUNT][RULE_COUNT + 1]; /* filled on first use */
	struct finding *list;
	size_t count, capacity;
};

/* Takes pending calls too. */
void findings_observe(struct findings *findings, const struct access *access);
/* The thread exits, or its program is replaced. */
void findings_thread_leaves(struct findings *findings, struct thread *thread, int64_t now);
/* The trace ends while the thread lives. */
void findings_thread_ends(struct findings *findings, struct thread *thread, int64_t now);
void findings_process_ends(struct findings *findings, const struct process_state *process);
/* Points the result at the findings. The sites must have their final names. */
void findings_conclude(struct findings *findings, struct analysis_result *result);
void findings_deinit(struct findings *findings);

void tally_merge(struct rule_tally *into, const struct rule_tally *from);
