/*
 * Calls summed by program, stack and call name: what a flame graph draws.
 * Its size follows the number of distinct stacks, not the number of calls.
 */
#pragma once

#include "base/buffer.h"
#include "event/event.h"

enum weight { WEIGHT_CALLS, WEIGHT_BYTES, WEIGHT_TIME, WEIGHT_COUNT };

enum tree_level {
	LEVEL_ROOT,
	LEVEL_PROGRAM,
	LEVEL_FRAME,
	LEVEL_MISSING, /* stands for frames that were not recorded or not kept */
	LEVEL_CALL,    /* the only level without children */
};

struct tree_node {
	enum tree_level level;
	uint32_t parent; /* its index, which is lower than this node's; the root's is 0 */
	uint64_t weight[WEIGHT_COUNT]; /* of everything below it, after call_tree_sum() */
	struct frame frame;	       /* at other levels than LEVEL_FRAME, only `func` is set */
};

struct call_tree;

/* Past `node_limit` nodes, a new stack is counted as far down as the tree already has it. */
struct call_tree *call_tree_new(size_t node_limit) NEVER_NULL;
void call_tree_free(struct call_tree *tree);

/* Takes every event. Times are counted without the cost of tracing. */
void call_tree_add(struct call_tree *tree, const struct event *event);

/* Completes the weights. Call it once, after the last event. The root is node 0. */
const struct tree_node *call_tree_sum(struct call_tree *tree, size_t *count);

/* The node's frame under its final name. Siblings may end up with equal names. */
const struct frame *call_tree_frame(const struct call_tree *tree, const struct tree_node *node);

bool call_tree_has_stacks(const struct call_tree *tree);
/* The calls whose stacks the node limit shortened. */
uint64_t call_tree_shortened(const struct call_tree *tree);

/* Appends the function's name, or else "libc.so.6+0x2a1f0". The bytes are not escaped. */
void frame_put_name(struct buffer *out, const struct frame *frame);
