/* Every process of the run, with its arguments, lifetime, CPU time and status. */
#pragma once

#include "analyze/tasks.h"

struct tree_entry {
	struct process_node node;
	struct task_key key;
	struct row *program_row; /* looked up on first use */
	struct tree_entry *parent, *first_child, *last_child, *sibling;
	/* On pipes, for one result: how long it waited, and how long others waited for it. */
	int64_t waited, awaited;
	UT_hash_handle hh;
};

/* Zero-initialise it, and set `programs`. */
struct process_tree {
	struct row_table *programs;
	struct tree_entry *alive, *latest;
	struct tree_entry root; /* the parent of those whose own was not traced */
	struct process_node **list;
	size_t count, capacity;
};

/* Of the event's process. It lasts as long as the tree. */
struct tree_entry *tree_entry_of(struct process_tree *tree, const struct event *event) NEVER_NULL;
struct row *tree_program_row(struct process_tree *tree, const struct event *event) NEVER_NULL;
/* Takes any event but a call. */
void tree_add_event(struct process_tree *tree, const struct event *event);
/* Sets the result's tree and longest steps, and sums up each program's processes. */
void tree_conclude(struct process_tree *tree, struct analysis_result *result, int64_t now);
void process_tree_deinit(struct process_tree *tree);

/* "gzip" */
const char *process_short_name(const struct process_node *node);
