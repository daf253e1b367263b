#include "capture/probe/task_state.h"

struct probe_task *probe_task_of(struct task *task)
{
	void **slot = &task->slots[EXTENSION_PROBES];

	if (!*slot) {
		struct probe_task *state = *slot = NEW(struct probe_task);

		state->spans.tag = &task->tag;
	}
	return *slot;
}

struct sigtrap *sigtrap_of(struct task *task)
{
	return &probe_task_of(task)->sigtrap;
}
