/* A trace, turned into a tree to build and steps to run. */
#pragma once

#include "event/sink.h"
#include "execute/meter.h"
#include "execute/tree_state.h"
#include "filetree/changes.h"
#include "filetree/lookup.h"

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

/* What the tree takes at the start, and the run at its fullest. */
struct space_needs {
	uint64_t directories, files, links;
	uint64_t bytes;
	uint64_t peak_bytes, peak_inodes;
};

void plan_init(struct replay_plan *plan);
void plan_deinit(struct replay_plan *plan);
struct space_needs plan_needs(const struct replay_plan *plan);

/* The rest is for the planner's own files. */

/* Schedules the draft's step with the uses declared since the last one. */
void plan_commit(struct replay_plan *plan, const struct step_draft *draft);
/* A step of the same thread that stands for no recorded call. */
struct step_draft plan_implied(const struct step_draft *cause, enum action action);

/* translate.c: fills in all but the operands. */
enum skip translate_call(struct step_draft *draft);
/* From O_* flags with x86_64's values. */
uint32_t safe_open_flags(uint32_t recorded);

/* operands.c */
void operands_deinit(struct replay_plan *plan);
enum skip skip_for_file(const struct file *file);
enum skip find_operands(struct replay_plan *plan, struct step_draft *draft);
/* Binds a successful open's description to its node. */
void bind_opening(struct replay_plan *plan, struct step_draft *draft, struct node *node);

/* effects_*.c: each learns what a call reveals, applies what it does and declares its uses. */
enum skip apply_failure(struct replay_plan *plan, struct step_draft *draft);
enum skip apply_to_names(struct replay_plan *plan, struct step_draft *draft);
enum skip apply_to_file(struct replay_plan *plan, struct step_draft *draft);
/* Declares the uses of names, and counts the space, as the tree changes. */
extern const struct tree_observer plan_observer;
void note_opened(struct node *node, uint32_t flags);
void resize_node(struct replay_plan *plan, struct node *node, uint64_t size, uint64_t written);
struct attribute *node_attribute(struct node *node, const struct call_event *call, bool found);

static inline struct node *source_node(const struct replay_step *step)
{
	return step->traits & STEP_SOURCE_FD ? node_resolve(step->source.handle->node)
					     : name_node(step->source.name);
}
