#include "capture/async/async.h"

struct async_space *async_space_of(struct task *task)
{
	void **slot = &task->process->space->slots[EXTENSION_ASYNC];

	if (!*slot) {
		struct async_space *space = *slot = NEW(struct async_space);

		space->space = task->process->space;
		space->reader = task->tid;
		DL_APPEND(async_of(task)->spaces, space);
	}
	return *slot;
}

struct async_task *async_task_of(struct task *task)
{
	if (!task->slots[EXTENSION_ASYNC])
		task->slots[EXTENSION_ASYNC] = NEW(struct async_task);
	return task->slots[EXTENSION_ASYNC];
}
