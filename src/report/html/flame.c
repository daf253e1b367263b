#include "report/html/data.h"
#include "report/html/ranking.h"
#include "report/html/sections.h"

static const char *node_kind(const struct tree_node *node, const struct frame *frame)
{
	if (node->level == LEVEL_CALL)
		return "call";
	if (node->level != LEVEL_FRAME)
		return "group";
	if (frame->flags & (FRAME_RUNTIME | FRAME_LOADER))
		return "runtime";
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

void flame_put(struct call_tree *tree, struct buffer *out)
{
	size_t count;
	const struct tree_node *nodes = call_tree_sum(tree, &count);
	AUTO_FREE struct ranked *order = xcalloc(count, sizeof(*order));
	AUTO_FREE size_t *places = xcalloc(count, sizeof(*places));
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

		places[order[i].index] = i;
		put_node(tree, node, places[node->parent], out);
	}
	buffer_putc(out, ']');
	buffer_putc(out, '}');
}
