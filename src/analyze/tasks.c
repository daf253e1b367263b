#include "analyze/tasks.h"

static void name_row(struct row *row, const struct event *event, pid_t id)
{
	if (!row)
		return;

	const char *host = event->run->merged ? event->run->host : NULL;
	AUTO_FREE char *key = xasprintf("%s%s%d %s", host ? host : "", host ? ":" : "", id,
					event->comm ? event->comm->data : "?");

	text_replace(&row->key, text_from(key));
}

static void name_process(struct tasks *tasks, struct process_state *process,
			 const struct event *event)
{
	process->program = event->comm ? row_table_get(&tasks->programs, event->comm)->key : NULL;
	process->software = software_named(event->comm);
	name_row(process->row, event, event->pid);
}

static bool same_task(struct task_key a, struct task_key b)
{
	return a.run == b.run && a.id == b.id;
}

struct process_state *tasks_process(struct tasks *tasks, const struct event *event)
{
	struct task_key key = {event->run->index, event->pid};
	struct process_state *process = tasks->latest_process;

	if (!process || !same_task(process->key, key))
		HASH_FIND(hh, tasks->processes, &key, sizeof(key), process);
	if (!process) {
		process = NEW(struct process_state);
		process->key = key;
		process->ordinal = ++tasks->last_ordinal;
		process->row = tasks->process_rows ? row_table_append(tasks->process_rows) : NULL;
		name_process(tasks, process, event);
		HASH_ADD(hh, tasks->processes, key, sizeof(key), process);
		tasks->process_count++;
	} else if (event->tid == event->pid && event->comm &&
		   !text_equal(process->program, event->comm)) {
		name_process(tasks, process, event);
	}
	return tasks->latest_process = process;
}

struct thread *tasks_thread(struct tasks *tasks, const struct event *event)
{
	struct task_key key = {event->run->index, event->tid};
	struct thread *thread = tasks->latest_thread;

	if (!thread || !same_task(thread->key, key))
		thread = tasks_find_thread(tasks, event->run, event->tid);
	if (!thread) {
		thread = NEW(struct thread);
		thread->key = key;
		thread->row = tasks->thread_rows ? row_table_append(tasks->thread_rows) : NULL;
		name_row(thread->row, event, event->tid);
		HASH_ADD(hh, tasks->threads, key, sizeof(key), thread);
		tasks->thread_count++;
	}
	if (thread->row && event->comm && !text_equal(thread->comm, event->comm)) {
		text_replace(&thread->comm, text_ref(event->comm));
		name_row(thread->row, event, event->tid);
	}
	return tasks->latest_thread = thread;
}

struct thread *tasks_find_thread(const struct tasks *tasks, const struct run *run, pid_t tid)
{
	struct task_key key = {run->index, tid};
	struct thread *thread;

	HASH_FIND(hh, tasks->threads, &key, sizeof(key), thread);
	return thread;
}

void tasks_exec(struct tasks *tasks, struct process_state *process)
{
	HASH_RELEASE(process->descriptors, free);
	memset(process->recent, 0, sizeof(process->recent));
	process->ordinal = ++tasks->last_ordinal;
	process->system_calls = 0;
}

static void free_process(struct process_state *process)
{
	HASH_RELEASE(process->descriptors, free);
	free(process->rule_states);
	free(process);
}

static void free_thread(struct thread *thread)
{
	text_unref(thread->comm);
	free(thread->blocked.call);
	free(thread->rule_states);
	free(thread);
}

void tasks_remove_process(struct tasks *tasks, struct process_state *process)
{
	HASH_DEL(tasks->processes, process);
	free_process(process);
	tasks->latest_process = NULL;
}

void tasks_remove_thread(struct tasks *tasks, struct thread *thread)
{
	HASH_DEL(tasks->threads, thread);
	free_thread(thread);
	tasks->latest_thread = NULL;
}

void tasks_deinit(struct tasks *tasks)
{
	HASH_RELEASE(tasks->processes, free_process);
	HASH_RELEASE(tasks->threads, free_thread);
	row_table_deinit(&tasks->programs);
}

void descriptor_forget(struct descriptor *descriptor)
{
	descriptor->opening = 0;
	descriptor->use = USE_OTHER;
	descriptor->end = NONE;
	descriptor->opener.site = NULL;
}

struct descriptor *process_descriptor(struct process_state *process, int fd,
				      const struct file *file)
{
	uint64_t opening = file ? file->opening : 0;
	struct descriptor **recent = &process->recent[(unsigned)fd % RECENT_FDS];
	struct descriptor *descriptor = *recent;

	if (!descriptor || descriptor->fd != fd)
		HASH_FIND(hh, process->descriptors, &fd, sizeof(fd), descriptor);
	if (!descriptor) {
		descriptor = NEW(struct descriptor);
		descriptor->fd = fd;
		descriptor->end = NONE;
		HASH_ADD(hh, process->descriptors, fd, sizeof(fd), descriptor);
	}
	if (descriptor->opening != opening) {
		descriptor_forget(descriptor);
		descriptor->opening = opening;
	}
	return *recent = descriptor;
}

void process_close_range(struct process_state *process, uint32_t first, uint32_t last)
{
	for (struct descriptor *each = process->descriptors; each; each = each->hh.next)
		if ((uint32_t)each->fd >= first && (uint32_t)each->fd <= last)
			descriptor_forget(each);
}
