/* A plan while it is being drawn up: what the planner's files share. */
#pragma once

#include "event/sink.h"
#include "execute/meter.h"
#include "execute/tree_state.h"
#include "filetree/changes.h"
#include "filetree/lookup.h"

struct replayed_task {
	uint64_t key;
	int lane;	/* NONE before its first step */
	uint32_t after; /* its parent's latest step when it began */
	UT_hash_handle hh;
};

/* A call on its way to becoming a step. */
struct step_draft {
	struct replay_step step;
	const struct event *event; /* NULL once the draft is held back */
	struct replayed_task *task;
	int64_t end;
	int64_t duration;
	int64_t source_position, target_position; /* where the trace saw a transfer, or NONE */
	bool follow;				  /* a link in the source's last component */
	bool blocked;				  /* see struct path_lookup */
};

struct replay_plan {
	struct sink sink;
	struct schedule schedule;
	struct tree tree;
	struct meter recorded;
	int64_t start;
	uint64_t task_count;
	uint32_t largest_write;
	bool incomplete; /* the trace says that it lacks calls */
	bool failed;

	/* What the steps add to the tree that is built, now and at most. */
	double growth, peak_growth;
	int64_t made, peak_made;

	struct replayed_task *tasks;
	struct opening *openings;
	struct unnamed *unnamed;
	struct step_draft *held; /* asynchronous requests, which come in order of completion */
	size_t held_count, held_capacity;
};

/* Schedules the draft's step with the uses declared since the last one. */
void plan_commit(struct replay_plan *plan, const struct step_draft *draft);
/* A step of the same thread that stands for no recorded call. */
struct step_draft plan_implied(const struct step_draft *cause, enum action action);

static inline struct node *source_node(const struct replay_step *step)
{
	return step->traits & STEP_SOURCE_FD ? node_resolve(step->source.handle->node)
					     : name_node(step->source.name);
}
