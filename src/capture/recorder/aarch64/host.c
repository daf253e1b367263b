#include "capture/recorder/host.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracee/memory.h"
#include "tracee/proc.h"

enum { SET_SHADOW_STACK_STATUS = 75 /* Linux 6.13 */ };

const struct noticing_call host_noticing_calls[] = {
	/* Being taken out of the recorder would upset a guarded control stack. */
	{CALL_prctl, {0, UINT32_MAX, SET_SHADOW_STACK_STATUS}},
};
const size_t host_noticing_call_count = ARRAY_SIZE(host_noticing_calls);

const char *host_obstacle(void)
{
	/* The stack is at the top of the address space. */
	return getpagesize() == PAGE_BYTES && (uintptr_t)__builtin_frame_address(0) > RECORDER_BASE
		       ? NULL
		       : "needs a kernel with 4 KiB pages and 48-bit addresses";
}

/* A forked child has no region. */
bool host_prepare(struct remote *remote)
{
	return REMOTE_CALL(remote, SYS_madvise, RECORDER_BASE + RECORDER_SCRATCH, PAGE_BYTES,
			   MADV_WIPEONFORK) == 0;
}

static bool name_slots(pid_t tid, uint64_t address)
{
	return memory_write(tid, RECORDER_BASE + RECORDER_SLOTS, &address, sizeof(address));
}

static uint64_t pid_namespace(pid_t tid)
{
	AUTO_TEXT struct text *link = proc_link(tid, "ns/pid");

	return link ? strtoull(link->data + strcspn(link->data, "0123456789"), NULL, 10) : 0;
}

bool host_open_lanes(struct share *share, struct remote *remote)
{
	share->pid_namespace = pid_namespace(remote->tid);
	return name_slots(remote->tid, REGION_BASE + offsetof(struct shared_memory, lane_slots));
}

void host_close_lanes(struct remote *remote, bool is_clean UNUSED)
{
	name_slots(remote->tid, 0);
}

uint64_t host_lasting_offset(void)
{
	return offsetof(struct shared_memory, lane_slots);
}

/* Of two living threads whose ids meet in one slot, the later keeps stopping. */
bool host_bind(struct lane_reader *reader)
{
	uint64_t *slots = reader->share->region->lane_slots;
	uint64_t distance = (uint64_t)((char *)reader->lane - (char *)slots);
	struct proc_status status;

	if (!proc_status(reader->task->tid, &status) || slots[status.own_tid % LANE_SLOTS])
		return false;
	reader->slot = &slots[status.own_tid % LANE_SLOTS];
	__atomic_store_n(reader->slot, distance << 32 | (uint32_t)status.own_tid, __ATOMIC_RELEASE);
	return true;
}

void host_unbind(const struct lane_reader *reader)
{
	__atomic_store_n(reader->slot, 0, __ATOMIC_RELEASE);
}

/* A child that shares the memory from another pid namespace may have the id of a thread here. */
void host_bind_nothing(const struct task *task)
{
	const struct recorder_space *space = recorder_space_of(task);

	if (space && space->share && task == task->process->threads &&
	    pid_namespace(task->tid) != space->share->pid_namespace)
		name_slots(task->tid, 0);
}
