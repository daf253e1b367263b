#include "analyze/module_search.h"

#include <sys/stat.h>

#include "analyze/wording.h"
#include "base/match.h"
#include "event/arguments.h"

static void sweep_clear(struct sweep *sweep)
{
	while (sweep->count)
		text_unref(sweep->directories[--sweep->count]);
	stack_unref(TAKE(sweep->stack));
}

void module_search_end(struct module_search *search)
{
	if (!search->current.count)
		return;
	sweep_clear(&search->fruitless);
	search->fruitless = search->current;
	search->current.count = 0;
	search->current.stack = NULL;
}

static bool same_line(const struct stack *a, const struct stack *b)
{
	const struct frame *first = stack_site(a), *second = stack_site(b);

	return first && second
		       ? first->line == second->line && text_equal(first->file, second->file)
		       : first == second;
}

static void add_directory(struct module_search *search, const struct event *event,
			  struct text *path)
{
	struct sweep *sweep = &search->current;

	if (sweep->count &&
	    (text_equal(sweep->directories[0], path) || !same_line(sweep->stack, event->stack)))
		module_search_end(search);
	if (!sweep->count)
		sweep->stack = stack_ref(event->stack);
	if (sweep->count < SEARCH_DIRECTORIES)
		sweep->directories[sweep->count++] = text_ref(path);
}

void module_search_add(struct module_search *search, const struct event *event, struct text *path)
{
	struct sweep *sweep = &search->current;
	const struct text *last = sweep->count ? sweep->directories[sweep->count - 1] : NULL;
	struct stat_facts status;

	/* At a directory's first use, it is examined again and listed. */
	if (!path || text_equal(last, path))
		return;
	if (event->call.row->action == DOES_STAT && call_stat_facts(&event->call, &status) &&
	    S_ISDIR(status.mode))
		add_directory(search, event, path);
	else if (last && path_below(path->data, last->data))
		sweep_clear(sweep);
	else
		module_search_end(search);
}

void module_search_deinit(struct module_search *search)
{
	sweep_clear(&search->current);
	sweep_clear(&search->fruitless);
}

char *missing_module(const struct buffer *words)
{
	static const char phrase[] = "No module named ";
	AUTO_FREE char *line = last_line_of(words);
	const char *name = line ? strstr(line, phrase) : NULL;

	if (!name)
		return NULL;
	/* The name has quotes in a traceback, and none after python -m. */
	name += strlen(phrase);
	name += *name == '\'';

	size_t size = strcspn(name, "' ;/");

	return size && name[size - 1] != '.' ? xstrndup(name, size) : NULL;
}

bool sweep_fits(const struct sweep *sweep, const char *module)
{
	const char *dot = strrchr(module, '.');

	if (!dot || !sweep->count)
		return sweep->count;

	const char *outer = memrchr(module, '.', (size_t)(dot - module));
	const char *start = outer ? outer + 1 : module;
	AUTO_FREE char *package = xstrndup(start, (size_t)(dot - start));

	return strcmp(last_component(sweep->directories[sweep->count - 1]->data), package) == 0;
}
