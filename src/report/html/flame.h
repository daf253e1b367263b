/* The flame graph's part of the page's data. */
#pragma once

#include "event/call_tree.h"

/* The nodes that are in the page, by parent and name. Zero-initialise. */
struct flame_places {
	struct flame_edge *edges;
	struct buffer key;
};

/* Appends a member, and fills `places`. */
void flame_put(struct call_tree *tree, struct flame_places *places, struct buffer *out);
/* The place of the deepest node in the page on the way to this call. `stack` may be NULL. */
int64_t flame_find(struct flame_places *places, struct text *comm, const struct stack *stack,
		   struct text *call);
void flame_places_deinit(struct flame_places *places);
