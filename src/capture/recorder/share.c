/*
 * A region is a memfd, which counts against no limit that programs share. The tracee
 * makes it while it has one thread, so that nobody can see the fd, and closes it once
 * both sides have mapped it. The file is sparse and has room for all lanes from the
 * start, so the tracee's mapping can grow without the fd.
 */
#include "capture/recorder/share.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/recorder/host.h"

#define NAME "iotrace"

uint64_t share_first_offset(const struct recorder *recorder)
{
	return recorder->tracer->options->stacks ? 0 : offsetof(struct shared_memory, string_limit);
}

/* Even a sparse file must keep to the limit on the size of files. */
size_t share_lane_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur < lane_offset(1))
		return 0;
	return MIN((limit.rlim_cur - lane_offset(0)) / sizeof(struct lane), (size_t)MAX_LANES);
}

/* The tracer sizes the file, since the tracee's limit would answer with a signal. */
static struct shared_memory *map_here(pid_t tid, int64_t fd, uint64_t file_size)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, (int)fd);

	AUTO_CLOSE int file = open(path, O_RDWR | O_CLOEXEC);

	if (file < 0 || ftruncate(file, (off_t)file_size) < 0)
		return NULL;

	void *region = mmap(NULL, sizeof(struct shared_memory), PROT_READ | PROT_WRITE, MAP_SHARED,
			    file, 0);

	return region == MAP_FAILED ? NULL : region;
}

/* A forked child makes a region of its own, if it needs one. */
static bool map_there(struct remote *remote, int64_t fd, struct share_extent extent)
{
	enum { MAP, KEEP_FROM_CORE, KEEP_FROM_CHILDREN, CLOSE };
	uint64_t start = REGION_BASE + extent.start;
	uint64_t size = extent.end - extent.start;
	const struct remote_step steps[] = {
		[MAP] = {SYS_mmap,
			 {start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
			  (uint64_t)fd, extent.start},
			 (int64_t)start},
		[KEEP_FROM_CORE] = {SYS_madvise, {start, size, MADV_DONTDUMP}, 0},
		[KEEP_FROM_CHILDREN] = {SYS_madvise, {start, size, MADV_DONTFORK}, 0},
		[CLOSE] = {SYS_close, {(uint64_t)fd}, 0},
	};
	int64_t result;
	size_t done = remote_calls(remote, steps, CLOSE + extent.closes_fd, &result);

	if (done > MAP && done < CLOSE)
		REMOTE_CALL(remote, SYS_munmap, start, size);
	return done >= CLOSE;
}

bool share_map_part(struct remote *remote, int64_t fd, uint64_t offset, uint64_t end)
{
	return map_there(remote, fd, (struct share_extent){.start = offset, .end = end});
}

struct share *share_map(struct recorder *recorder, struct remote *remote, int64_t fd,
			struct share_extent extent)
{
	struct shared_memory *region = map_here(remote->tid, fd, extent.file_size);

	if (!region)
		return NULL;
	if (!map_there(remote, fd, extent)) {
		munmap(region, sizeof(*region));
		return NULL;
	}
	region->string_limit = recorder->tracer->options->string_limit;
	memcpy(region->plain_devices, recorder->plain_devices, sizeof(recorder->plain_devices));
	region->takes_late_inputs = recorder->reads_running_tasks;

	struct share *share = NEW(struct share);

	share->region = region;
	share->lanes_mapped = extent.lanes;
	DL_APPEND(recorder->shares, share);
	return share;
}

struct share *share_new(struct recorder *recorder, struct remote *remote)
{
	/* The first saves the recorder's own mapping a stop. */
	static const struct remote_step steps[] = {
		{SYS_madvise, {RECORDER_BASE, RECORDER_SIZE, MADV_DONTDUMP}, 0},
		{SYS_memfd_create, {SCRATCH_NAME, MFD_CLOEXEC}, 0},
	};
	int64_t fd;

	if (!remote_write(remote, SCRATCH_NAME, NAME, sizeof(NAME)) ||
	    !remote_calls(remote, steps, ARRAY_SIZE(steps), &fd) || fd < 0)
		return NULL;

	struct share *share =
		share_map(recorder, remote, fd,
			  (struct share_extent){.file_size = lane_offset(recorder->lane_limit),
						.start = share_first_offset(recorder),
						.end = lane_offset(1),
						.lanes = 1,
						.closes_fd = true});

	if (!share)
		REMOTE_CALL(remote, SYS_close, (uint64_t)fd);
	return share;
}

bool share_grow(const struct recorder *recorder, struct share *share, struct remote *remote)
{
	uint64_t offset = share_first_offset(recorder);
	size_t lanes = MIN(2 * share->lanes_mapped, recorder->lane_limit);

	if (REMOTE_CALL(remote, SYS_mremap, REGION_BASE + offset,
			lane_offset(share->lanes_mapped) - offset, lane_offset(lanes) - offset) < 0)
		return false;
	share->lanes_mapped = lanes;
	return true;
}

/* A site's edits are in the page of its system call instruction. Its neighbours save ranges. */
void share_note_patched(const struct share *share, uint64_t ip)
{
	const uint64_t reach = 256 * (uint64_t)PAGE_BYTES;
	uint64_t start = (ip - SYSCALL_SIZE) / reach * reach;
	uint64_t end = start + reach;
	struct page_range *range = share->region->patched;

	while (range < &share->region->patched[PATCHED_RANGES - 1] && range->end &&
	       (start > range->end || end < range->start))
		range++;
	range->start = range->end ? MIN(range->start, start) : start;
	__atomic_store_n(&range->end, MAX(range->end, end), __ATOMIC_SEQ_CST);
}

static void unmap_between(struct remote *remote, uint64_t offset, uint64_t end)
{
	if (offset < end)
		REMOTE_CALL(remote, SYS_munmap, REGION_BASE + offset, end - offset);
}

/* A running thread may be on its way to its lane, so that way and the lane's first page stay. */
void share_unmap(const struct recorder *recorder, const struct share *share, struct remote *remote)
{
	AUTO_FREE bool *stays = xcalloc(share->lanes_mapped, sizeof(*stays));
	uint64_t offset = share_first_offset(recorder);

	if (!remote->is_alone && host_lasting_offset() < lane_offset(0)) {
		unmap_between(remote, offset, host_lasting_offset());
		offset = lane_offset(0);
	}
	for (const struct lane_reader *reader = share->readers; reader;
	     reader = reader->next_sibling)
		stays[reader->lane - share->region->lanes] = true;
	for (size_t i = 0; i < share->lanes_mapped; i++) {
		if (stays[i]) {
			unmap_between(remote, offset, lane_offset(i));
			offset = lane_offset(i) + offsetof(struct lane, ring);
		}
	}
	unmap_between(remote, offset, lane_offset(share->lanes_mapped));
}

void share_free(struct recorder *recorder, struct share *share)
{
	DL_DELETE(recorder->shares, share);
	name_index_drop(&recorder->names, &share->names);
	munmap(share->region, sizeof(*share->region));
	for (size_t i = 0; i < share->stack_count; i++)
		stack_unref(share->stacks[i]);
	free(share->stacks);
	free(share->free_lanes);
	free(share);
}
