#include "capture/core/side_effects.h"

#include <fcntl.h>

#include "base/match.h"
#include "tracee/proc.h"

/* pthread_setname_np names another thread by writing to /proc/self/task/TID/comm. */
static void check_thread_name(struct tracer *tracer, pid_t tid, const struct file *closed)
{
	const char *path = closed && closed->path ? closed->path->data : "";

	if (!has_prefix(path, "/proc/") || strcmp(strrchr(path, '/'), "/comm") != 0 ||
	    (closed->open_flags & O_ACCMODE) == O_RDONLY)
		return;

	const struct task *task = task_find(tracer, tid);

	if (!task)
		return;

	const char *number = strstr(path, "/task/");
	struct task *named =
		number ? task_find(task->tracer, (pid_t)strtol(number + strlen("/task/"), NULL, 10))
		       : NULL;

	if (named && named->process == task->process) {
		text_replace(&named->comm, proc_comm(named->tid));
		return;
	}
	for (named = task->process->threads; named; named = named->next)
		text_replace(&named->comm, proc_comm(named->tid));
}

/* pidfd_getfd shares a description with another process, and we are not told which. */
static void expose_stolen(struct tracer *tracer, int fd)
{
	for (struct task *task = tracer->tasks; task; task = task->hh.next) {
		struct description *description = files_get(&task->files, fd);

		if (description)
			description->unseen_moves = true;
	}
}

void side_effects_of(struct pipeline *pipeline, struct open_call *call)
{
	struct tracer *tracer = container_of(pipeline, struct tracer, pipeline);
	const struct call_event *event = &call->model.event;

	if (event->async == ASYNC_NONE && call->owner) {
		struct task *task = call->owner;

		task->reads += event->op == OP_READ || event->op == OP_COPY;
		task->writes += event->op == OP_WRITE || event->op == OP_COPY;
	}
	if (event->row->action == DOES_CLOSE)
		check_thread_name(tracer, call->actor.tid, event->source.file);
	else if (event->row->action == DOES_GETFD && !event->error)
		expose_stolen(tracer, (int)event->args[1].value);
}
