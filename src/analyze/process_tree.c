#include "analyze/process_tree.h"

#include "analyze/access.h"
#include "base/match.h"

static struct tree_entry *find(const struct process_tree *tree, struct task_key key)
{
	struct tree_entry *entry;

	HASH_FIND(hh, tree->alive, &key, sizeof(key), entry);
	return entry;
}

static void retire(struct process_tree *tree, struct tree_entry *entry, int64_t time)
{
	entry->node.dur = MAX(time - entry->node.start, 0);
	HASH_DEL(tree->alive, entry);
	tree->latest = NULL;
}

static struct tree_entry *add(struct process_tree *tree, struct tree_entry *parent,
			      struct task_key key, int64_t start)
{
	struct tree_entry *entry = NEW(struct tree_entry);

	entry->key = key;
	entry->parent = parent;
	entry->node = (struct process_node){
		.pid = key.id,
		.parent = parent->node.pid,
		.depth = parent == &tree->root ? 0 : parent->node.depth + 1,
		.program = text_ref(parent->node.program),
		.argv = text_ref(parent->node.argv),
		.start = start,
	};
	*(parent->last_child ? &parent->last_child->sibling : &parent->first_child) = entry;
	parent->last_child = entry;
	parent->node.has_children = true;
	HASH_ADD(hh, tree->alive, key, sizeof(key), entry);
	GROW(tree->list, tree->capacity, tree->count + 1);
	tree->list[tree->count++] = &entry->node;
	return entry;
}

struct tree_entry *tree_entry_of(struct process_tree *tree, const struct event *event)
{
	struct task_key key = {event->run->index, event->pid};
	struct tree_entry *entry = tree->latest;

	if (!entry || entry->key.run != key.run || entry->key.id != key.id)
		entry = find(tree, key);
	if (!entry)
		entry = add(tree, &tree->root, key, bounded(event->run->shift));
	if (!entry->node.program && event->comm) {
		entry->node.program = text_ref(event->comm);
		entry->program_row = NULL;
	}
	return tree->latest = entry;
}

static struct row *program_row(struct process_tree *tree, struct tree_entry *entry)
{
	const char *name = entry->node.program ? entry->node.program->data : "(unknown)";

	if (!entry->program_row)
		entry->program_row = row_table_get_string(tree->programs, name, strlen(name));
	return entry->program_row;
}

struct row *tree_program_row(struct process_tree *tree, const struct event *event)
{
	return program_row(tree, tree_entry_of(tree, event));
}

static void add_spawn(struct process_tree *tree, const struct event *event)
{
	struct task_key key = {event->run->index, event->spawn.pid};
	struct tree_entry *former = find(tree, key);

	if (former)
		retire(tree, former, bounded(event->ts));
	add(tree, event->pid && event->pid != key.id ? tree_entry_of(tree, event) : &tree->root,
	    key, bounded(event->ts));
}

static struct text *title_of(struct bytes words)
{
	struct text *title = text_new(words.data, words.size - 1);

	for (size_t i = 0; i < title->size; i++)
		if (!title->data[i])
			title->data[i] = ' ';

	AUTO_TEXT struct text *unhashed = title;

	return text_from(unhashed->data);
}

static void add_fact(struct process_node *node, const struct account_event *fact)
{
	if (fact->kind == ACCOUNT_USAGE)
		add_saturating(&node->cpu, bounded(fact->running));
	if (fact->kind == ACCOUNT_ARGV && fact->words.size) {
		text_replace(&node->argv, text_new(fact->words.data, fact->words.size));
		text_release(&node->title);
	}
	if (fact->kind == ACCOUNT_TITLE && fact->words.size)
		text_replace(&node->title, title_of(fact->words));
}

/* A trace without the account has the command's own arguments all the same. */
static void add_command(struct process_tree *tree, const struct run *run)
{
	struct task_key key = {run->index, run->pid};
	AUTO_BUFFER struct buffer words = {0};

	for (size_t i = 0; run->command && run->command[i]; i++)
		buffer_put(&words, run->command[i], strlen(run->command[i]) + 1);
	if (words.size && run->pid > 0 && !find(tree, key))
		add(tree, &tree->root, key, bounded(run->shift))->node.argv =
			text_new(words.data, words.size);
}

static void add_exec(struct process_tree *tree, const struct event *event)
{
	struct tree_entry *entry = tree_entry_of(tree, event);

	text_replace(&entry->node.program, text_ref(event->exec.path ?: event->comm));
	entry->program_row = NULL;
	/* The new arguments come just before, if at all. */
	if (entry->node.argv == entry->parent->node.argv)
		text_release(&entry->node.argv);
}

void tree_add_event(struct process_tree *tree, const struct event *event)
{
	if (event->type == EVENT_HEADER) {
		add_command(tree, event->run);
	} else if (event->type == EVENT_SPAWN && !(event->spawn.flags & SPAWN_THREAD)) {
		add_spawn(tree, event);
	} else if (event->type == EVENT_EXEC) {
		add_exec(tree, event);
	} else if (event->type == EVENT_ACCOUNT && event->pid) {
		add_fact(&tree_entry_of(tree, event)->node, &event->account);
	} else if (event->type == EVENT_EXIT && event->tid == event->pid) {
		struct tree_entry *entry = tree_entry_of(tree, event);

		entry->node.ending = (struct ending){
			true, event->exit.signal ? 0 : event->exit.status, event->exit.signal};
		retire(tree, entry, bounded(event->ts));
	}
}

/* In depth-first order; NULL after the last. */
static struct tree_entry *next_entry(const struct tree_entry *entry)
{
	if (entry->first_child)
		return entry->first_child;
	while (entry && !entry->sibling)
		entry = entry->parent;
	return entry ? entry->sibling : NULL;
}

static void rank_step(const struct process_node *steps[LONGEST_STEPS],
		      const struct process_node *node)
{
	for (size_t i = 0; node && i < LONGEST_STEPS; i++) {
		const struct process_node *other = steps[i];

		if (!other || other->dur < node->dur) {
			steps[i] = node;
			node = other;
		}
	}
}

void tree_conclude(struct process_tree *tree, struct analysis_result *result, int64_t now)
{
	size_t count = 0;

	for (struct tree_entry *entry = tree->alive; entry; entry = entry->hh.next)
		entry->node.dur = MAX(now - entry->node.start, 0);
	for (size_t i = 0; i < tree->programs->count; i++) {
		struct row_details *sums = row_details(tree->programs->rows[i]);

		sums->processes = sums->lifetime = sums->cpu = 0;
	}
	memset(result->longest_steps, 0, sizeof(result->longest_steps));
	for (struct tree_entry *entry = tree->root.first_child; entry; entry = next_entry(entry)) {
		struct row_details *sums = row_details(program_row(tree, entry));

		sums->processes++;
		add_saturating(&sums->lifetime, entry->node.dur);
		add_saturating(&sums->cpu, entry->node.cpu);
		entry->waited = entry->awaited = 0;
		if (!entry->node.has_children)
			rank_step(result->longest_steps, &entry->node);
		tree->list[count++] = &entry->node;
	}
	result->tree = tree->list;
	result->tree_size = count;
}

void process_tree_deinit(struct process_tree *tree)
{
	HASH_CLEAR(hh, tree->alive);
	for (size_t i = 0; i < tree->count; i++) {
		text_unref(tree->list[i]->program);
		text_unref(tree->list[i]->argv);
		text_unref(tree->list[i]->title);
		free(container_of(tree->list[i], struct tree_entry, node));
	}
	free(tree->list);
}

const char *process_short_name(const struct process_node *node)
{
	/* The executable may be a link's target, which the user never typed. */
	const struct text *name = node->argv ?: node->program;

	return name ? last_component(name->data) : "?";
}
