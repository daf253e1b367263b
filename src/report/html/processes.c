#include "report/errnos.h"
#include "report/html/data.h"
#include "report/html/ranking.h"
#include "report/html/sections.h"

enum { LONGEST_COMMAND = 160 };

static void put_command(const struct process_node *node, struct buffer *out)
{
	const struct text *words = node->title ?: node->argv ?: node->program;
	AUTO_BUFFER struct buffer line = {0};
	size_t size = words ? words->size - (words == node->argv && words->size) : 0;

	for (size_t i = 0; i < size; i++) {
		/* The end has the operands, which tell a build's steps apart. */
		if (i == LONGEST_COMMAND / 2 && size > LONGEST_COMMAND) {
			buffer_puts(&line, "…");
			i = size - LONGEST_COMMAND / 2;
		}
		buffer_putc(&line, words->data[i] ?: ' ');
	}
	data_string(out, buffer_string(&line));
}

static void put_process(const struct analysis_result *result, size_t place, struct buffer *out)
{
	const struct process_node *node = result->tree[place];

	data_open(out, '[');
	data_number(out, (int64_t)place);
	data_number(out, node->pid);
	data_number(out, (int64_t)node->depth);
	put_command(node, out);
	data_number(out, node->start);
	data_number(out, node->dur);
	data_number(out, result->has_usage ? node->cpu : NONE);
	data_string(out, node->ending.known ? show_ending(&node->ending).text : NULL);
	buffer_putc(out, ']');
}

void processes_put(const struct analysis_result *result, struct buffer *out)
{
	AUTO_FREE struct ranked *order = xcalloc(result->tree_size + 1, sizeof(*order));
	size_t end = out->size + PROCESSES_BUDGET;

	for (size_t i = 0; i < result->tree_size; i++) {
		order[i].index = i;
		rank_by(&order[i], (double)result->tree[i]->dur, (double)result->wall);
	}
	rank_sort(order, result->tree_size);
	json_int(out, "processCount", (int64_t)result->tree_size);
	data_open(data_key(out, "processes"), '[');
	for (size_t i = 0; i < result->tree_size && out->size < end; i++)
		put_process(result, order[i].index, out);
	buffer_putc(out, ']');
}
