#include "capture/diagnosis/open_fds.h"

#include "capture/diagnosis/facts.h"
#include "capture/diagnosis/other_side.h"
#include "tracee/proc.h"

static int64_t fd_limit(pid_t tid)
{
	static const char name[] = "Max open files";
	AUTO_BUFFER struct buffer buffer = {0};
	const char *limits = proc_read(&buffer, tid, "limits");
	const char *line = limits ? strstr(limits, name) : NULL;
	int64_t limit = line ? strtoll(line + strlen(name), NULL, 10) : 0;

	return limit > 0 ? limit : NONE;
}

static void send_fd(struct task *task, int fd)
{
	struct file *file = file_behind(task->tracer, task->process->pid, task->tid, fd);

	if (!file)
		return;

	const struct fact fact = {
		.kind = FACT_OPEN_FD,
		.numbers = {[OPEN_FD] = fd,
			    [OPEN_SIZE] = (int64_t)file->size,
			    [OPEN_DELETED] = (file->flags & FILE_DELETED) != 0,
			    [OPEN_KIND] = file->kind,
			    [OPEN_DEVICE] = (int64_t)file->device,
			    [OPEN_INODE] = (int64_t)file->inode},
		.path = text_string(file->path),
		.endpoint = text_string(file->endpoint),
	};
	struct event event = fact_event(task->tracer, task, &fact);

	account_send(task->tracer, &event);
	file_unref(file);
}

void open_fds_send(struct task *task)
{
	AUTO_FREE int *fds = NULL;
	size_t count = fd_numbers(task->tid, &fds);
	const struct fact fact = {
		.kind = FACT_ATTACHED,
		.numbers = {[ATTACHED_THREADS] = (int64_t)family_thread_count(task->process->pid),
			    [ATTACHED_FDS] = (int64_t)count,
			    [ATTACHED_FD_LIMIT] = fd_limit(task->tid)},
		.comm = text_string(task->comm),
	};
	struct event event = fact_event(task->tracer, task, &fact);

	account_send(task->tracer, &event);
	for (size_t i = 0; i < count; i++)
		send_fd(task, fds[i]);
}
