#include "capture/detached/region.h"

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

static void take_share(struct detached_space *space, struct share *share)
{
	recorder_space_of(space->process->threads)->share = share;
	space->control = (struct control_block *)((char *)share->region + MAILBOX_DISTANCE);
	memcpy(space->control->is_wanted, space->engine->wanted.is_wanted, WANTED_NUMBERS);
	memcpy(space->control->wanted, space->engine->wanted.wanted,
	       sizeof(space->control->wanted));
	space->control->patience = space->engine->wanted.patience;
	space->requests = 0;
	space->doorbell = doorbell_new(&space->control->doorbell);
}

bool region_make(struct detached_space *space, struct injection *injection)
{
	int64_t fd = injection_open(injection, SYS_memfd_create,
				    (const uint64_t[6]){RECORDER_BASE, MFD_CLOEXEC});

	if (fd < 0)
		return false;

	struct share *share = share_map(space->engine->recorder, &injection->remote, fd,
					(struct share_extent){.file_size = DETACHED_REGION_SIZE,
							      .end = DETACHED_REGION_SIZE,
							      .lanes = DETACHED_LANES});

	injection_close(injection);
	if (share)
		take_share(space, share);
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
