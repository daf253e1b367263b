/*
 * A region is a System V segment, because a tracee can attach one with a single
 * call and without an fd. It is marked for removal from the start, so that it goes
 * with its last user however that ends.
 */
#include "capture/fast/fast.h"

#include <sys/ptrace.h>
#include <sys/shm.h>
#include <unistd.h>

#include "capture/proc/proc.h"

static bool hand_to_owner(int id, const struct task *task)
{
	struct proc_status status;
	struct shmid_ds segment;

	if (geteuid() != 0)
		return true;
	if (!proc_status(task->tid, &status) || shmctl(id, IPC_STAT, &segment) < 0)
		return false;
	segment.shm_perm.uid = status.uid;
	return shmctl(id, IPC_SET, &segment) == 0;
}

struct share *share_new(struct fast *fast, const struct task *task)
{
	AUTO_TEXT struct text *theirs = proc_link(task->tid, "ns/ipc");
	AUTO_TEXT struct text *ours = proc_link(getpid(), "ns/ipc");
	int id = text_equal(theirs, ours) ? shmget(IPC_PRIVATE, sizeof(struct region),
						   IPC_CREAT | SHM_NORESERVE | 0600)
					  : -1;

	if (id < 0)
		return NULL;

	struct region *region = shmat(id, NULL, 0);
	bool usable = shmctl(id, IPC_RMID, NULL) == 0 && hand_to_owner(id, task);

	if ((intptr_t)region == -1)
		return NULL;
	if (!usable) {
		shmdt(region);
		return NULL;
	}
	region->string_limit = fast->tracer->options->string_limit;
	memcpy(region->plans, fast->plans, sizeof(fast->plans));
	memcpy(region->commands, fast->commands, sizeof(fast->commands));

	struct share *share = NEW(struct share);

	share->region = region;
	share->id = id;
	DL_APPEND(fast->shares, share);
	return share;
}

void share_free(struct fast *fast, struct share *share)
{
	DL_DELETE(fast->shares, share);
	shmdt(share->region);
	for (size_t i = 0; i < share->stack_count; i++)
		stack_unref(share->stacks[i]);
	free(share->stacks);
	free(share);
}

struct task *share_task(const struct share *share)
{
	for (size_t i = 0; i < LANE_COUNT; i++)
		if (share->readers[i])
			return share->readers[i]->task;
	return NULL;
}

/* A thread whose %gs has any other base has it from the program. */
static bool point_gs_at(const struct task *task, uint64_t lane)
{
	const size_t at = offsetof(struct user, regs.gs_base);
	uint64_t base = (uint64_t)ptrace(PTRACE_PEEKUSER, task->tid, at, NULL);

	if (base && (base < RECORDER_BASE || base >= REGION_BASE + sizeof(struct region)))
		return false;
	return base == lane || ptrace(PTRACE_POKEUSER, task->tid, at, lane) == 0;
}

void lane_reset(const struct task *task)
{
	point_gs_at(task, RECORDER_BASE);
}

void reader_add(struct fast *fast, struct task *task)
{
	struct share *share = fast_space_of(task)->share;
	const struct task *other = share_task(share);
	size_t index = 0;

	if (share->reader_count == LANE_COUNT ||
	    (other && memcmp(&other->files, &task->files, sizeof(task->files)) != 0))
		return;
	while (share->readers[index])
		index++;

	uint64_t address =
		REGION_BASE + offsetof(struct region, lanes) + index * sizeof(struct lane);

	if (!point_gs_at(task, address))
		return;
	/* The threads that recorded before may have had other fds. */
	if (!other && share->was_used)
		memset(share->region->fd_states, FD_UNKNOWN, FD_STATES);
	share->was_used = true;

	struct reader *reader = NEW(struct reader);

	*reader =
		(struct reader){.task = task, .share = share, .lane = &share->region->lanes[index]};
	memset(reader->lane, 0, offsetof(struct lane, stack));
	reader->lane->self = address;
	share->readers[index] = reader;
	share->reader_count++;
	task->slots[EXTENSION_FAST] = reader;
	DL_APPEND(fast->readers, reader);
}

void reader_remove(struct fast *fast, struct task *task)
{
	struct reader *reader = TAKE(task->slots[EXTENSION_FAST]);

	if (!reader)
		return;

	struct share *share = reader->share;

	share->readers[reader->lane - share->region->lanes] = NULL;
	share->reader_count--;
	DL_DELETE(fast->readers, reader);
	free(reader);
}
