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
	return getpagesize() == PAGE_BYTES ? NULL : "needs a kernel with 4 KiB pages";
}

/* A forked child has no region. */
bool host_prepare(struct remote *remote)
{
	return REMOTE_CALL(remote, SYS_madvise, RECORDER_BASE + RECORDER_SCRATCH, PAGE_BYTES,
			   MADV_WIPEONFORK) == 0;
}

static bool name_slots(const struct remote *remote, uint64_t address)
{
	return memory_write(remote->tid, RECORDER_BASE + RECORDER_SLOTS, &address, sizeof(address));
}

bool host_open_lanes(struct remote *remote)
{
	return name_slots(remote, REGION_BASE + offsetof(struct shared_memory, lane_slots));
}

void host_close_lanes(struct remote *remote, bool is_clean UNUSED)
{
	name_slots(remote, 0);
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

void host_bind_nothing(const struct task *task UNUSED)
{
}
