#include "report/json_account.h"

#include "base/escape.h"
#include "base/json.h"
#include "report/errnos.h"

static void put_status(struct buffer *out, const struct ending *ending)
{
	if (!ending->known)
		return;
	json_open(out, "status");
	if (ending->signal)
		json_string(out, "signal", show_ending(ending).text);
	else
		json_int(out, "exit", ending->status);
	buffer_putc(out, '}');
}

void json_put_account(struct buffer *out, const struct analysis_result *result)
{
	put_status(out, &result->ending);
	json_open(out, "account");
	for (enum account_part part = 0; part < PART_COUNT; part++)
		json_int(out, account_part_name(part), result->account[part]);
	buffer_putc(out, '}');
	json_string(out, "verdict", result->verdict);
	json_string(out, "bottleneck", result->bottleneck);
}

static void put_argv(struct buffer *out, const struct text *argv)
{
	json_key(out, "argv");
	buffer_putc(out, '[');
	for (const char *word = argv->data; word < argv->data + argv->size;
	     word += strlen(word) + 1) {
		buffer_puts(out, word == argv->data ? "" : ",");
		escape_json(out, word, strlen(word));
	}
	buffer_putc(out, ']');
}

void json_put_tree(struct buffer *out, const struct analysis_result *result)
{
	buffer_puts(out, ",\n\"tree\":[");
	for (size_t i = 0; i < result->tree_size; i++) {
		const struct process_node *node = result->tree[i];

		buffer_puts(out, i ? ",\n{" : "\n{");
		json_int(out, "pid", node->pid);
		if (node->parent)
			json_int(out, "parent", node->parent);
		json_string(out, "program", node->program ? node->program->data : NULL);
		if (node->argv)
			put_argv(out, node->argv);
		json_string(out, "title", node->title ? node->title->data : NULL);
		json_int(out, "start", node->start);
		json_int(out, "dur", node->dur);
		if (result->has_usage)
			json_int(out, "cpu", node->cpu);
		put_status(out, &node->ending);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}
