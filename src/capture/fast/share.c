/*
 * A region is a memfd, which counts against no limit that programs share. The tracee
 * makes it while it has one thread, so that nobody can see the fd, and closes it once
 * both sides have mapped it. The file is sparse and has room for all lanes from the
 * start, so the tracee's mapping can grow without the fd.
 */
#include "capture/fast/fast.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/memory.h"

/* The end of the recorder's mapping is free. */
#define NAME "iotrace"
#define NAME_ADDRESS (RECORDER_BASE + RECORDER_SIZE - 16)

static uint64_t first_offset(const struct fast *fast)
{
	return fast->tracer->options->stacks ? 0 : offsetof(struct region, string_limit);
}

static uint64_t lane_offset(size_t index)
{
	return offsetof(struct region, lanes) + index * sizeof(struct lane);
}

static struct region *map_here(pid_t tid, int64_t fd)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, (int)fd);

	AUTO_CLOSE int file = open(path, O_RDWR | O_CLOEXEC);

	if (file < 0 || ftruncate(file, sizeof(struct region)) < 0)
		return NULL;

	void *region =
		mmap(NULL, sizeof(struct region), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	return region == MAP_FAILED ? NULL : region;
}

/* A forked child makes a region of its own, if it needs one. */
static bool map_there(struct remote *remote, int64_t fd, uint64_t offset)
{
	uint64_t start = REGION_BASE + offset;
	uint64_t size = lane_offset(1) - offset;

	if (REMOTE_CALL(remote, SYS_mmap, start, size, PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_FIXED_NOREPLACE, (uint64_t)fd, offset) != (int64_t)start)
		return false;
	if (REMOTE_CALL(remote, SYS_madvise, start, size, MADV_DONTDUMP) == 0 &&
	    REMOTE_CALL(remote, SYS_madvise, start, size, MADV_DONTFORK) == 0)
		return true;
	REMOTE_CALL(remote, SYS_munmap, start, size);
	return false;
}

static struct region *make_region(const struct fast *fast, struct remote *remote)
{
	if (!memory_write(remote->task->tid, NAME_ADDRESS, NAME, sizeof(NAME)))
		return NULL;

	int64_t fd = REMOTE_CALL(remote, SYS_memfd_create, NAME_ADDRESS, MFD_CLOEXEC);

	if (fd < 0)
		return NULL;

	struct region *region = map_here(remote->task->tid, fd);

	if (region && !map_there(remote, fd, first_offset(fast)))
		munmap(TAKE(region), sizeof(*region));
	REMOTE_CALL(remote, SYS_close, (uint64_t)fd);
	return region;
}

struct share *share_new(struct fast *fast, struct remote *remote)
{
	struct region *region = make_region(fast, remote);

	if (!region)
		return NULL;
	region->string_limit = fast->tracer->options->string_limit;
	memcpy(region->plain_devices, fast->plain_devices, sizeof(fast->plain_devices));
	memcpy(region->plans, fast->plans, sizeof(fast->plans));
	memcpy(region->commands, fast->commands, sizeof(fast->commands));

	struct share *share = NEW(struct share);

	share->region = region;
	share->lanes_mapped = 1;
	DL_APPEND(fast->shares, share);
	return share;
}

bool share_grow(const struct fast *fast, struct share *share, struct remote *remote)
{
	uint64_t offset = first_offset(fast);
	size_t lanes = MIN(2 * share->lanes_mapped, (size_t)MAX_LANES);

	if (REMOTE_CALL(remote, SYS_mremap, REGION_BASE + offset,
			lane_offset(share->lanes_mapped) - offset, lane_offset(lanes) - offset) < 0)
		return false;
	share->lanes_mapped = lanes;
	return true;
}

static void unmap_between(struct remote *remote, uint64_t offset, uint64_t end)
{
	if (offset < end)
		REMOTE_CALL(remote, SYS_munmap, REGION_BASE + offset, end - offset);
}

/* A running thread's %gs cannot be changed, so the first page of its lane stays. */
void share_unmap(const struct fast *fast, const struct share *share, struct remote *remote)
{
	AUTO_FREE bool *stays = xcalloc(share->lanes_mapped, sizeof(*stays));
	uint64_t offset = first_offset(fast);

	for (const struct reader *reader = share->readers; reader; reader = reader->next_sibling)
		stays[reader->lane - share->region->lanes] = true;
	for (size_t i = 0; i < share->lanes_mapped; i++) {
		if (stays[i]) {
			unmap_between(remote, offset, lane_offset(i));
			offset = lane_offset(i) + offsetof(struct lane, ring);
		}
	}
	unmap_between(remote, offset, lane_offset(share->lanes_mapped));
}

void share_free(struct fast *fast, struct share *share)
{
	DL_DELETE(fast->shares, share);
	munmap(share->region, sizeof(*share->region));
	for (size_t i = 0; i < share->stack_count; i++)
		stack_unref(share->stacks[i]);
	free(share->stacks);
	free(share->free_lanes);
	free(share);
}
