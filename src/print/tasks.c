#include "print/tasks.h"

struct seen_task *seen_task(const struct seen_tasks *tasks, const struct run *run, pid_t tid)
{
	uint64_t key = task_key(run, tid);
	struct seen_task *task;

	HASH_FIND(hh, tasks->table, &key, sizeof(key), task);
	return task;
}

static struct seen_task *add(struct seen_tasks *tasks, const struct event *event, pid_t tid)
{
	struct seen_task *task = seen_task(tasks, event->run, tid);

	if (!task) {
		task = NEW(struct seen_task);
		task->key = task_key(event->run, tid);
		task->exit_number = NONE;
		HASH_ADD(hh, tasks->table, key, sizeof(task->key), task);
	}
	text_replace(&task->comm, text_ref(event->comm));
	return task;
}

static void free_task(struct seen_task *task)
{
	text_unref(task->comm);
	free(task);
}

static void forget(struct seen_tasks *tasks, const struct run *run, pid_t tid)
{
	struct seen_task *task = seen_task(tasks, run, tid);

	if (task) {
		HASH_DEL(tasks->table, task);
		free_task(task);
	}
}

void seen_tasks_update(struct seen_tasks *tasks, const struct event *event)
{
	if (event_is_call(event)) {
		struct seen_task *task = add(tasks, event, event->tid);

		if (event->call.row->result == RET_NONE)
			task->exit_number = call_number(event->call.row, event->call.arch);
	} else if (event->type == EVENT_SPAWN) {
		add(tasks, event, event->tid);
		add(tasks, event, event->spawn.tid);
	} else if (event->type == EVENT_EXIT) {
		forget(tasks, event->run, event->tid);
	} else if (event->type == EVENT_EXEC && event->exec.former_tid != event->tid) {
		forget(tasks, event->run, event->exec.former_tid);
	}
}

void seen_tasks_deinit(struct seen_tasks *tasks)
{
	HASH_RELEASE(tasks->table, free_task);
}
