#include "capture/probe/probes.h"

struct probe_space *probe_space_of(const struct task *task)
{
	void **slot = &task->process->space->slots[EXTENSION_PROBES];

	if (!*slot) {
		struct probe_space *space = *slot = NEW(struct probe_space);

		breakpoints_init(&space->breakpoints);
	}
	return *slot;
}
