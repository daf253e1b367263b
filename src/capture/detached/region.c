#include "capture/detached/region.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/match.h"
#include "capture/recorder/lanes.h"
#include "capture/recorder/share.h"

/* The part with the control block starts with the mailbox of the threads that have no lane. */
#define CONTROL_PART (RECORDER_BASE + MAILBOX_DISTANCE - REGION_BASE)
#define CONTROL_PART_END (MAILBOX_DISTANCE + roundup(sizeof(struct control_block), PAGE_BYTES))

static bool is_part(const struct mapping *mapping)
{
	return mapping->start - REGION_BASE < DETACHED_REGION_SIZE &&
	       has_prefix(mapping->path, "/memfd:") &&
	       has_prefix(mapping->path + strlen("/memfd:"), (const char *)detached_image);
}

static const struct mapping *first_part(const struct mappings *mappings)
{
	for (size_t i = mappings_position(mappings, REGION_BASE); i < mappings->count; i++)
		if (is_part(&mappings->items[i]))
			return &mappings->items[i];
	return NULL;
}

bool region_unmap(struct remote *remote, const struct mappings *mappings)
{
	for (const struct mapping *next = first_part(mappings);
	     next && next < mappings->items + mappings->count; next++)
		if (is_part(next) &&
		    REMOTE_CALL(remote, SYS_munmap, next->start, next->end - next->start))
			return false;
	return true;
}

pid_t region_other_reader(const struct mappings *mappings, pid_t tracer)
{
	const struct mapping *region = first_part(mappings);
	AUTO_MAPPINGS struct mappings its = {0};

	if (!region || tracer == getpid() || !mappings_read(&its, tracer))
		return 0;
	for (size_t i = 0; i < its.count; i++)
		if (its.items[i].inode == region->inode && its.items[i].device == region->device &&
		    !is_part(&its.items[i]))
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
	space->is_region_fixed = false;
	space->doorbell = doorbell_new(&space->control->doorbell, &space->control->tracer);
}

static size_t lanes_for(const struct detached_space *space)
{
	size_t threads = process_thread_count(space->process);

	return MIN(threads + threads / 2, (size_t)DETACHED_LANES);
}

bool region_make(struct detached_space *space, struct injection *injection)
{
	struct recorder *recorder = space->engine->recorder;
	struct remote *remote = &injection->remote;
	const size_t lanes = lanes_for(space);
	int64_t fd = injection_open(injection, SYS_memfd_create,
				    (const uint64_t[6]){RECORDER_BASE, MFD_CLOEXEC});
	struct share *share = NULL;

	if (fd < 0)
		return false;
	if (share_map_part(remote, fd, CONTROL_PART, CONTROL_PART_END) &&
	    share_map_part(remote, fd, MAILBOX_DISTANCE + lane_offset(0),
			   MAILBOX_DISTANCE + lane_offset(lanes)))
		share = share_map(recorder, remote, fd,
				  (struct share_extent){.file_size = DETACHED_REGION_SIZE,
							.start = share_first_offset(recorder),
							.end = lane_offset(lanes),
							.lanes = lanes});
	injection_close(injection, fd);
	if (share)
		take_share(space, share);
	return space->doorbell;
}

static bool extend(struct remote *remote, uint64_t offset, uint64_t end, uint64_t new_end)
{
	return REMOTE_CALL(remote, SYS_mremap, REGION_BASE + offset, end - offset,
			   new_end - offset) >= 0;
}

void region_grow(struct detached_space *space, struct injection *injection)
{
	struct share *share = recorder_space_of(space->process->threads)->share;
	const uint64_t end = lane_offset(share->lanes_mapped);
	const size_t lanes = lanes_for(space);

	if (lanes > share->lanes_mapped &&
	    extend(&injection->remote, lane_offset(0), end, lane_offset(lanes)) &&
	    extend(&injection->remote, MAILBOX_DISTANCE + lane_offset(0), MAILBOX_DISTANCE + end,
		   MAILBOX_DISTANCE + lane_offset(lanes)))
		share->lanes_mapped = lanes;
}

void region_note_lane(struct detached_space *space, const struct share *share)
{
	__atomic_store_n(&space->control->lone_threads_tables,
			 share->lanes_used > 1
				 ? 0
				 : REGION_BASE + share_first_offset(space->engine->recorder),
			 __ATOMIC_SEQ_CST);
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
