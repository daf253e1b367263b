#include "report/html/flame.h"

#include "base/hash.h"
#include "report/html/data.h"
#include "report/html/ranking.h"

struct flame_edge {
	UT_hash_handle hh;
	int64_t place;
	char key[];
};

/* Leaves in `places->key` what tells the node from its siblings, as the call tree does. */
static struct flame_edge *find_edge(struct flame_places *places, int64_t parent,
				    enum tree_level level, const struct frame *frame)
{
	struct buffer *key = &places->key;
	struct flame_edge *edge;

	key->size = 0;
	buffer_printf(key, "%lld %d %llu ", (long long)parent, level,
		      (unsigned long long)frame->late_id);
	frame_put_name(key, frame);
	HASH_FIND(hh, places->edges, key->data, key->size, edge);
	return edge;
}

static void add_edge(struct flame_places *places, int64_t parent, const struct tree_node *node,
		     int64_t place)
{
	if (find_edge(places, parent, node->level, &node->frame))
		return;

	struct flame_edge *edge = xcalloc(1, sizeof(*edge) + places->key.size);

	edge->place = place;
	memcpy(edge->key, places->key.data, places->key.size);
	HASH_ADD(hh, places->edges, key, places->key.size, edge);
}

static bool step_down(struct flame_places *places, int64_t *place, enum tree_level level,
		      const struct frame *frame)
{
	const struct flame_edge *edge = find_edge(places, *place, level, frame);

	if (edge)
		*place = edge->place;
	return edge;
}

int64_t flame_find(struct flame_places *places, struct text *comm, const struct stack *stack,
		   struct text *call)
{
	AUTO_TEXT struct text *truncated = text_from("[truncated]");
	int64_t place = 0;
	bool found = step_down(places, &place, LEVEL_PROGRAM, &(struct frame){.func = comm});

	if (found && stack && stack->truncated)
		found = step_down(places, &place, LEVEL_MISSING,
				  &(struct frame){.func = truncated});
	for (size_t i = stack ? stack->depth : 0; found && i-- > 0;)
		found = step_down(places, &place, LEVEL_FRAME, &stack->frames[i]);
	if (found)
		step_down(places, &place, LEVEL_CALL, &(struct frame){.func = call});
	return place;
}

void flame_places_deinit(struct flame_places *places)
{
	HASH_RELEASE(places->edges, free);
	buffer_deinit(&places->key);
}

static const char *node_kind(const struct tree_node *node, const struct frame *frame)
{
	if (node->level == LEVEL_CALL)
		return "call";
	if (node->level != LEVEL_FRAME)
		return "group";
	if (frame->flags & (FRAME_RUNTIME | FRAME_LOADER))
		return "runtime";
	if (frame->lang)
		return "script";
	return frame->flags & FRAME_JIT ? "jit" : "own";
}

static void put_node(const struct call_tree *tree, const struct tree_node *node, size_t parent,
		     struct buffer *out)
{
	const struct frame *frame = call_tree_frame(tree, node);
	AUTO_BUFFER struct buffer name = {0};

	frame_put_name(&name, frame);
	data_open(out, '[');
	data_number(out, (int64_t)parent);
	data_string(out, buffer_string(&name));
	data_text(out, frame->file ? frame->file : frame->module);
	data_string(out, node_kind(node, frame));
	for (size_t by = 0; by < WEIGHT_COUNT; by++)
		data_number(out, (int64_t)MIN(node->weight[by], INT64_MAX));
	buffer_putc(out, ']');
}

void flame_put(struct call_tree *tree, struct flame_places *places, struct buffer *out)
{
	size_t count;
	const struct tree_node *nodes = call_tree_sum(tree, &count);
	AUTO_FREE struct ranked *order = xcalloc(count, sizeof(*order));
	AUTO_FREE size_t *place_of = xcalloc(count, sizeof(*place_of));
	size_t end = out->size + FLAME_BUDGET;

	/* A parent weighs at least as much as its child and has a lower index: it comes first. */
	for (size_t i = 0; i < count; i++) {
		order[i].index = i;
		for (size_t by = 0; by < WEIGHT_COUNT; by++)
			rank_by(&order[i], (double)nodes[i].weight[by],
				(double)nodes[0].weight[by]);
	}
	rank_sort(order, count);

	json_open(out, "flame");
	json_int(out, "hasStacks", call_tree_has_stacks(tree));
	json_int(out, "shortened", (int64_t)call_tree_shortened(tree));
	json_int(out, "total", (int64_t)count);
	data_open(data_key(out, "nodes"), '[');
	for (size_t i = 0; i < count && out->size < end; i++) {
		const struct tree_node *node = &nodes[order[i].index];

		place_of[order[i].index] = i;
		put_node(tree, node, place_of[node->parent], out);
		add_edge(places, (int64_t)place_of[node->parent], node, (int64_t)i);
	}
	buffer_putc(out, ']');
	buffer_putc(out, '}');
}
