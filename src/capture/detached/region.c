#include "capture/detached/region.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/match.h"
#include "capture/recorder/lanes.h"
#include "capture/recorder/share.h"

const struct mapping *region_find(const struct mappings *mappings)
{
	const struct mapping *region = mappings_find(mappings, REGION_BASE);

	return region && has_prefix(region->path, "/memfd:") &&
			       has_prefix(region->path + strlen("/memfd:"),
					  (const char *)detached_image)
		       ? region
		       : NULL;
}

pid_t region_other_reader(const struct mappings *mappings, pid_t tracer)
{
	const struct mapping *region = region_find(mappings);
	AUTO_MAPPINGS struct mappings its = {0};

	if (!region || tracer == getpid() || !mappings_read(&its, tracer))
		return 0;
	for (size_t i = 0; i < its.count; i++)
		if (its.items[i].inode == region->inode && its.items[i].device == region->device &&
		    its.items[i].start != REGION_BASE)
			return tracer;
	return 0;
}

/* The file is sparse. The tracer sizes it, since the tracee's limit would answer with a signal. */
static struct shared_memory *map_here(pid_t tid, int64_t fd)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, (int)fd);

	AUTO_CLOSE int file = open(path, O_RDWR | O_CLOEXEC);
	void *region = file < 0 || ftruncate(file, DETACHED_REGION_SIZE) < 0
			       ? MAP_FAILED
			       : mmap(NULL, sizeof(struct shared_memory), PROT_READ | PROT_WRITE,
				      MAP_SHARED, file, 0);

	return region == MAP_FAILED ? NULL : region;
}

static bool map_there(struct remote *remote, int64_t fd)
{
	return REMOTE_CALL(remote, SYS_mmap, REGION_BASE, DETACHED_REGION_SIZE,
			   PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
			   (uint64_t)fd) == REGION_BASE &&
	       !REMOTE_CALL(remote, SYS_madvise, REGION_BASE, DETACHED_REGION_SIZE,
			    MADV_DONTDUMP) &&
	       !REMOTE_CALL(remote, SYS_madvise, REGION_BASE, DETACHED_REGION_SIZE, MADV_DONTFORK);
}

static void add_share(struct detached_space *space, struct shared_memory *region)
{
	struct recorder *recorder = space->engine->recorder;
	struct share *share = NEW(struct share);

	region->string_limit = recorder->tracer->options->string_limit;
	region->takes_late_inputs = recorder->reads_running_tasks;
	memcpy(region->plain_devices, recorder->plain_devices, sizeof(recorder->plain_devices));
	share->region = region;
	share->lanes_mapped = DETACHED_LANES;
	DL_APPEND(recorder->shares, share);
	recorder_space_of(space->process->threads)->share = share;

	space->control = (struct control_block *)((char *)region + MAILBOX_DISTANCE);
	memcpy(space->control->is_wanted, space->engine->wanted.is_wanted, WANTED_NUMBERS);
	memcpy(space->control->wanted, space->engine->wanted.wanted,
	       sizeof(space->control->wanted));
	space->control->patience = space->engine->wanted.patience;
	space->requests = 0;
	space->doorbell = doorbell_new(&space->control->doorbell);
}

bool region_make(struct detached_space *space, struct injection *injection)
{
	struct remote *remote = &injection->remote;
	int64_t fd = injection_open(injection, SYS_memfd_create,
				    (const uint64_t[6]){RECORDER_BASE, MFD_CLOEXEC});

	if (fd < 0)
		return false;

	struct shared_memory *region = map_here(remote->tid, fd);

	if (region && !map_there(remote, fd))
		munmap(TAKE(region), sizeof(*region));
	injection_close(injection);
	if (region)
		add_share(space, region);
	return space->doorbell;
}

void region_drop(struct detached_space *space)
{
	struct recorder *recorder = space->engine->recorder;

	doorbell_free(TAKE(space->doorbell));
	if (!TAKE(space->control) || !space->process)
		return;

	struct share *share = TAKE(recorder_space_of(space->process->threads)->share);

	while (share->readers)
		reader_remove(recorder, share_task(share));
	share_free(recorder, share);
}
