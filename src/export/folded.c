/* Folded stacks, the input of flame graph tools: "program;outer;inner;call WEIGHT". */
#include "base/error.h"
#include "base/escape.h"
#include "base/output.h"
#include "export/export.h"
#include "export/gaps.h"

struct folded_sink {
	struct sink sink;
	struct output output;
	struct call_tree *tree;
	enum weight weight;
	uint64_t gaps;
};

struct line {
	char *stack;
	uint64_t weight;
};

static int folded_write(struct sink *sink, const struct event *event)
{
	struct folded_sink *folded = container_of(sink, struct folded_sink, sink);

	call_tree_add(folded->tree, event);
	if (event->type == EVENT_GAP)
		gap_mention(&folded->gaps, folded->output.name, &event->gap);
	return output_start(&folded->output);
}

/* The format has no escape for its separator, which Java's signatures contain. */
static void put_name(struct buffer *out, const struct frame *frame)
{
	AUTO_BUFFER struct buffer name = {0};

	frame_put_name(&name, frame);
	for (size_t i = 0; i < name.size; i++) {
		if (name.data[i] == ';')
			name.data[i] = ':';
	}
	escape_terminal(out, name.data, name.size);
}

/* Recurses no deeper than a stack is. */
static void put_stack(struct buffer *out, const struct call_tree *tree,
		      const struct tree_node *nodes, size_t index)
{
	if (nodes[index].parent) {
		put_stack(out, tree, nodes, nodes[index].parent);
		buffer_putc(out, ';');
	}
	put_name(out, call_tree_frame(tree, &nodes[index]));
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->stack, ((const struct line *)b)->stack);
}

/* Sorted, since JIT frames that were apart may have been given one name. */
static struct line *collect_lines(struct folded_sink *folded, size_t *count)
{
	size_t node_count;
	const struct tree_node *nodes = call_tree_sum(folded->tree, &node_count);
	struct line *lines = xcalloc(node_count, sizeof(*lines));
	AUTO_BUFFER struct buffer stack = {0};

	*count = 0;
	for (size_t i = 0; i < node_count; i++) {
		uint64_t weight = nodes[i].weight[folded->weight];

		if (nodes[i].level != LEVEL_CALL || !weight)
			continue;
		stack.size = 0;
		put_stack(&stack, folded->tree, nodes, i);
		lines[(*count)++] = (struct line){xstrdup(buffer_string(&stack)), weight};
	}
	qsort(lines, *count, sizeof(*lines), compare_lines);
	return lines;
}

static void put_lines(struct folded_sink *folded)
{
	size_t count;
	AUTO_FREE struct line *lines = collect_lines(folded, &count);
	uint64_t weight = 0;

	for (size_t i = 0; i < count; i++) {
		weight += MIN(lines[i].weight, UINT64_MAX - weight);
		if (i + 1 == count || compare_lines(&lines[i], &lines[i + 1]) != 0) {
			buffer_printf(&folded->output.buffer, "%s %ju\n", lines[i].stack,
				      (uintmax_t)weight);
			/* output_close() returns any failure. */
			output_commit(&folded->output);
			weight = 0;
		}
		free(lines[i].stack);
	}
	if (count && !call_tree_has_stacks(folded->tree))
		notice("%s shows only programs and calls: the trace has no stacks; record with -k",
		       folded->output.name);
}

static int folded_finish(struct sink *sink)
{
	AUTO_FREE struct folded_sink *folded = container_of(sink, struct folded_sink, sink);

	put_lines(folded);
	gap_mention_rest(folded->gaps, folded->output.name);
	call_tree_free(folded->tree);
	return output_close(&folded->output);
}

struct sink *folded_sink_open(const struct destination *to, const struct export_options *options)
{
	AUTO_FREE struct folded_sink *folded = NEW(struct folded_sink);

	if (output_open(&folded->output, to->name, to->append ? OUTPUT_APPEND : 0) < 0)
		return NULL;
	folded->sink = (struct sink){.write = folded_write, .finish = folded_finish};
	folded->weight = options->weight;
	folded->tree = call_tree_new(SIZE_MAX);
	return &TAKE(folded)->sink;
}
