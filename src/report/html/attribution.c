#include "report/html/attribution.h"

void attribution_init(struct attribution *attribution)
{
	attribution->files.rows = &attribution->tables[BY_FILE];
	attribution->tasks.process_rows = &attribution->tables[BY_PROCESS];
	attribution->tasks.thread_rows = &attribution->tables[BY_THREAD];
	attribution->tree.programs = &attribution->tables[BY_PROGRAM];
}

static void follow_tasks(struct tasks *tasks, const struct event *event)
{
	struct thread *thread = tasks_thread(tasks, event);

	if (event->type == EVENT_EXEC) {
		tasks_exec(tasks, tasks_process(tasks, event));
		return;
	}
	tasks_remove_thread(tasks, thread);
	if (event->tid == event->pid)
		tasks_remove_process(tasks, tasks_process(tasks, event));
}

bool attribution_add(struct attribution *attribution, const struct event *event,
		     struct access *access)
{
	attribution->now = MAX(attribution->now, bounded(event_time(event)));
	if (event->type == EVENT_NAME)
		late_names_add(&attribution->sites.names, &event->name);
	if (event->type == EVENT_EXEC || event->type == EVENT_EXIT)
		follow_tasks(&attribution->tasks, event);
	if (!event_is_call(event))
		tree_add_event(&attribution->tree, event);
	if (event->type != EVENT_CALL)
		return false;

	*access = (struct access){
		.event = event,
		.process = tasks_process(&attribution->tasks, event),
		.thread = tasks_thread(&attribution->tasks, event),
		.site = sites_get(&attribution->sites, event->stack),
	};
	access_describe(access, &attribution->files);
	if (call_never_returned(&event->call)) {
		access->end = MAX(attribution->now, access->start);
		access->sample.time = access->end - access->start;
	}
	access_remember(access);
	return true;
}

void attribution_deinit(struct attribution *attribution)
{
	process_tree_deinit(&attribution->tree);
	tasks_deinit(&attribution->tasks);
	sites_deinit(&attribution->sites);
	file_states_deinit(&attribution->files);
	for (size_t i = 0; i < DIMENSION_COUNT; i++)
		row_table_deinit(&attribution->tables[i]);
}
