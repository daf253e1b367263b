#include "event/call_tree.h"

#include "base/hash.h"
#include "base/match.h"

enum { SHORTCUT_COUNT = 4096 };

/* Leads from a node to a child. The key is the parent's index, the level and the name. */
struct edge {
	UT_hash_handle hh;
	uint32_t child;
	char key[];
};

/* Spares the walk down the tree for a call like a recent one. */
struct shortcut {
	uint64_t stack_serial;
	struct text *comm;
	const struct call *row;
	uint32_t leaf;
	bool shortened;
};

struct call_tree {
	struct tree_node *nodes;
	size_t count, capacity, limit;
	struct edge *edges;
	struct late_names names;
	struct buffer key;
	uint64_t shortened;
	bool has_stacks;
	struct shortcut shortcuts[SHORTCUT_COUNT];
};

void frame_put_name(struct buffer *out, const struct frame *frame)
{
	if (frame->func && frame->func->size) {
		buffer_put(out, frame->func->data, frame->func->size);
		return;
	}
	if (frame->module) {
		buffer_puts(out, last_component(frame->module->data));
		buffer_putc(out, '+');
	}
	buffer_put_hex(out, frame->addr);
}

struct call_tree *call_tree_new(size_t node_limit)
{
	struct call_tree *tree = NEW(struct call_tree);

	tree->limit = MIN(node_limit, (size_t)INT32_MAX);
	tree->count = 1;
	GROW(tree->nodes, tree->capacity, tree->count);
	tree->nodes[0].frame.func = text_from("all");
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		frame_deinit(&tree->nodes[i].frame);
	for (size_t i = 0; i < SHORTCUT_COUNT; i++)
		text_unref(tree->shortcuts[i].comm);
	HASH_RELEASE(tree->edges, free);
	late_names_deinit(&tree->names);
	buffer_deinit(&tree->key);
	free(tree->nodes);
	free(tree);
}

/* Returns the child's index, or 0 if it is new and `may_add` is false. */
static uint32_t descend(struct call_tree *tree, uint32_t parent, enum tree_level level,
			const struct frame *frame, bool may_add)
{
	struct buffer *key = &tree->key;
	struct edge *edge;

	key->size = 0;
	buffer_put_le(key, parent, sizeof(parent));
	buffer_put_le(key, level, 1);
	buffer_put_le(key, frame->late_id, sizeof(frame->late_id));
	frame_put_name(key, frame);
	HASH_FIND(hh, tree->edges, key->data, key->size, edge);
	if (edge || !may_add)
		return edge ? edge->child : 0;

	edge = xcalloc(1, sizeof(*edge) + key->size);
	edge->child = (uint32_t)tree->count++;
	memcpy(edge->key, key->data, key->size);
	HASH_ADD(hh, tree->edges, key, key->size, edge);

	GROW(tree->nodes, tree->capacity, tree->count);
	tree->nodes[edge->child] = (struct tree_node){.level = level, .parent = parent};
	frame_copy(&tree->nodes[edge->child].frame, frame);
	return edge->child;
}

static uint32_t descend_by_name(struct call_tree *tree, uint32_t parent, enum tree_level level,
				const char *name, bool may_add)
{
	AUTO_TEXT struct text *text = text_from(name);

	return descend(tree, parent, level, &(struct frame){.func = text}, may_add);
}

/* Follows the program and its stack. Returns false where the limit ends the walk early. */
static bool walk(struct call_tree *tree, const struct event *event, uint32_t *node)
{
	const struct stack *stack = event->stack;
	const char *comm = event->comm && event->comm->data[0] ? event->comm->data : "[unknown]";
	bool may_add = tree->count < tree->limit;

	*node = descend_by_name(tree, 0, LEVEL_PROGRAM, comm, may_add);
	if (!*node || !stack)
		return *node;
	if (stack->truncated)
		*node = descend_by_name(tree, *node, LEVEL_MISSING, "[truncated]", true);
	for (size_t i = stack->depth; i-- > 0;) {
		uint32_t child = descend(tree, *node, LEVEL_FRAME, &stack->frames[i], may_add);

		if (!child)
			return false;
		*node = child;
	}
	return true;
}

static void fill_shortcut(struct call_tree *tree, const struct event *event,
			  struct shortcut *shortcut)
{
	uint32_t node;

	shortcut->shortened = !walk(tree, event, &node);
	if (shortcut->shortened)
		node = descend_by_name(tree, node, LEVEL_MISSING, "[other stacks]", true);
	shortcut->leaf = descend_by_name(tree, node, LEVEL_CALL, event->call.row->name, true);
	shortcut->row = event->call.row;
	shortcut->stack_serial = event->stack ? event->stack->serial : 0;
	text_replace(&shortcut->comm, text_ref(event->comm));
}

static const struct shortcut *find_leaf(struct call_tree *tree, const struct event *event)
{
	uint64_t serial = event->stack ? event->stack->serial : 0;
	uint64_t slot = serial * 17 + event->call.row->id + (event->comm ? event->comm->hash : 0);
	struct shortcut *shortcut = &tree->shortcuts[slot % SHORTCUT_COUNT];

	if (shortcut->row != event->call.row || shortcut->stack_serial != serial ||
	    !text_equal(shortcut->comm, event->comm))
		fill_shortcut(tree, event, shortcut);
	return shortcut;
}

static void add_weight(uint64_t *sum, uint64_t more)
{
	if (__builtin_add_overflow(*sum, more, sum))
		*sum = UINT64_MAX;
}

void call_tree_add(struct call_tree *tree, const struct event *event)
{
	if (event->type == EVENT_NAME)
		late_names_add(&tree->names, &event->name);
	if (event->type != EVENT_CALL)
		return;

	const struct shortcut *shortcut = find_leaf(tree, event);
	uint64_t *weight = tree->nodes[shortcut->leaf].weight;

	weight[WEIGHT_CALLS]++;
	add_weight(&weight[WEIGHT_BYTES], (uint64_t)MAX(event->call.bytes, 0));
	add_weight(&weight[WEIGHT_TIME], (uint64_t)corrected_time(event));
	tree->shortened += shortcut->shortened;
	tree->has_stacks |= event->stack != NULL;
}

const struct tree_node *call_tree_sum(struct call_tree *tree, size_t *count)
{
	for (size_t i = tree->count - 1; i > 0; i--) {
		const struct tree_node *node = &tree->nodes[i];

		for (size_t by = 0; by < WEIGHT_COUNT; by++)
			add_weight(&tree->nodes[node->parent].weight[by], node->weight[by]);
	}
	*count = tree->count;
	return tree->nodes;
}

const struct frame *call_tree_frame(const struct call_tree *tree, const struct tree_node *node)
{
	return late_names_resolve(&tree->names, &node->frame);
}

bool call_tree_has_stacks(const struct call_tree *tree)
{
	return tree->has_stacks;
}

uint64_t call_tree_shortened(const struct call_tree *tree)
{
	return tree->shortened;
}
