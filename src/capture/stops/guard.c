#include "capture/stops/guard.h"

#include <sys/prctl.h>

#include "base/kernel.h"
#include "capture/stops/clone_flags.h"
#include "capture/stops/lost_rights.h"
#include "capture/stops/own_filter.h"
#include "model/effects.h"
#include "tracee/memory.h"
#include "tracee/proc.h"

bool guard_entry(struct task *task)
{
	if (task->row->action == DOES_FORK)
		return clone_entry(task);
	switch (task->row->id) {
	case CALL_seccomp:
		own_filter_entry(task);
		return true;
	case CALL_prctl:
	case CALL_ptrace:
		return true;
	default:
		return effect_of(task->row) == EFFECT_NAME || effect_of(task->row) == EFFECT_MOUNT;
	}
}

/* The fd model shows that a task opens /dev/fuse, but it does not follow every task. */
static void leave_mount(struct task *task)
{
	char type[4];

	if (memory_read(task->tid, task->raw.args[2], type, sizeof(type)) == sizeof(type) &&
	    memcmp(type, "fuse", sizeof(type)) == 0)
		task->tracer->serves_fuse = true;
}

/*
 * The shield needs the timeouts that an io_uring keeps in registered memory. That is the program's
 * own, named by the first words of two structs, or the kernel's, which the program then maps.
 */
static void note_wait_region(struct task *task, int64_t result)
{
	enum { REGISTER_MEM_REGION = 34, REGION_OFFSET = 0x20000000 };
	const uint64_t *args = task->raw.args;
	bool maps = task->row->action == DOES_MAP;

	if (result_is_errno(result) ||
	    (maps ? args[5] != REGION_OFFSET : (uint32_t)args[1] != REGISTER_MEM_REGION))
		return;

	struct description *ring = files_get(&task->files, (int)args[maps ? 4 : 0]);

	if (ring)
		ring->wait_region =
			maps ? (uint64_t)result
			     : memory_read_word(task->tid, memory_read_word(task->tid, args[2], 8),
						8);
}

void guard_exit(struct task *task, int64_t result)
{
	enum call_id id = task->row->id;
	enum effect effect = effect_of(task->row);

	if (task->row->action == DOES_FORK)
		clone_exit(task);
	else if (id == CALL_prctl && (uint32_t)task->raw.args[0] == PR_SET_NAME)
		text_replace(&task->comm, proc_comm(task->tid));
	else if (id == CALL_prctl || id == CALL_seccomp)
		own_filter_exit(task, result);
	else if (id == CALL_ptrace)
		explain_refused_ptrace(task, result);
	else if (id == CALL_mount && result == 0)
		leave_mount(task);
	else if (id == CALL_io_uring_register || id == CALL_mmap)
		note_wait_region(task, result);
	if (effect == EFFECT_MOUNT || effect == EFFECT_ROOT)
		mounts_clear(&task->tracer->mounts);
	if (!task_is_modelled(task) && (effect == EFFECT_NAME || effect == EFFECT_MOUNT))
		model_all_names_changed(&task->tracer->pipeline.model);
}
