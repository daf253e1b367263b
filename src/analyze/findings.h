/* Runs the rules over the calls, and keeps what they tally. */
#pragma once

#include "analyze/causes.h"
#include "analyze/rule_list.h"

struct findings {
	struct tallies ended;	/* what can no longer change */
	struct tallies ongoing; /* calls still blocked and descriptors still open; for one result */
	struct rule_context contexts[RULE_COUNT];
	const struct rule_context *contexts_of[OP_COUNT][RULE_COUNT + 1]; /* each ends with NULL */
	size_t block_sizes[SCOPE_COUNT];
	struct finding_list list;
};

/* `findings` is zero, and must not move afterwards. */
void findings_init(struct findings *findings);
/* Takes pending calls too. */
void findings_observe(struct findings *findings, const struct access *access);
/* The thread exits, or its program is replaced. */
void findings_thread_leaves(struct findings *findings, struct thread *thread, int64_t now);
void findings_process_ends(struct findings *findings, const struct process_state *process);

/* These count a live task as if the trace ended now, for the next findings_conclude() only. */
void findings_thread_remains(struct findings *findings, const struct thread *thread, int64_t now);
void findings_process_remains(struct findings *findings, const struct process_state *process);
/* Points the result at the findings so far, and frees the previous ones. Resolve the sites first.
 */
void findings_conclude(struct findings *findings, struct analysis_result *result);
void findings_deinit(struct findings *findings);
