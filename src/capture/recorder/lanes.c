/* Gives threads their lanes, and keeps the list of those that a drain has to look at short. */
#include "capture/recorder/lanes.h"

#include <unistd.h>

#include "base/clock.h"
#include "capture/recorder/host.h"

#define IDLE_TIME (20 * MILLISECOND)
/* Far longer than a store takes to reach another core. A thread that loses its core makes it at
 * once. */
#define SETTLING_TIME MILLISECOND
#define QUIET_PATIENCE SECOND

/* Looking at so many costs less than the stop that ends a rest. */
enum { FEW_READERS = 32 };

void reader_wake(struct recorder *recorder, struct lane_reader *reader)
{
	reader->used_at = recorder->time;
	reader->idle_since = 0;
	if (!reader->prev) {
		/* It has missed the news of renames. */
		__atomic_add_fetch(&reader->share->region->name_epoch, 1, __ATOMIC_RELAXED);
		DL_APPEND(recorder->readers, reader);
		recorder->reader_count++;
	}
}

static void delist(struct recorder *recorder, struct lane_reader *reader)
{
	if (reader->prev) {
		DL_DELETE(recorder->readers, reader);
		recorder->reader_count--;
	}
	reader->prev = NULL;
}

void reader_add(struct recorder *recorder, struct task *task)
{
	struct share *share = recorder_space_of(task)->share;
	const struct task *other = share_task(share);

	if (share_is_full(share) ||
	    (other && memcmp(&other->files, &task->files, sizeof(task->files)) != 0))
		return;

	struct lane *lane = share->free_lane_count ? share->free_lanes[share->free_lane_count - 1]
						   : &share->region->lanes[share->lanes_used];
	AUTO_FREE struct lane_reader *bound = NEW(struct lane_reader);

	*bound = (struct lane_reader){.task = task, .share = share, .lane = lane};
	if (!host_bind(bound))
		return;
	/* The threads that recorded before may have had other fds. */
	if (!other && share->lanes_used)
		memset(share->region->fds, 0, sizeof(share->region->fds));
	if (share->free_lane_count)
		share->free_lane_count--;
	else
		share->lanes_used++;

	struct lane_reader *reader = TAKE(bound);

	memset(lane, 0, offsetof(struct lane, stack));
	lane->self = lane_address(reader);
	DL_APPEND2(share->readers, reader, prev_sibling, next_sibling);
	task->slots[EXTENSION_RECORDER] = reader;
	reader_wake(recorder, reader);
}

void reader_remove(struct recorder *recorder, struct task *task)
{
	struct lane_reader *reader = TAKE(task->slots[EXTENSION_RECORDER]);

	if (!reader)
		return;

	struct share *share = reader->share;

	host_unbind(reader);
	GROW(share->free_lanes, share->free_lane_capacity, share->free_lane_count + 1);
	share->free_lanes[share->free_lane_count++] = reader->lane;
	DL_DELETE2(share->readers, reader, prev_sibling, next_sibling);
	delist(recorder, reader);
	free(reader);
}

void lanes_disable(const struct share *share)
{
	for (const struct lane_reader *reader = share->readers; reader;
	     reader = reader->next_sibling)
		__atomic_store_n(&reader->lane->enabled, 0, __ATOMIC_SEQ_CST);
}

/*
 * The recorder sets its phase, and then looks whether the lane is enabled. So a lane
 * that was disabled SETTLING_TIME ago and is in one of these phases gets no more records.
 */
static bool is_quiet(const struct lane *lane)
{
	uint64_t phase = __atomic_load_n(&lane->phase, __ATOMIC_ACQUIRE);

	return phase != PHASE_BEFORE && phase != PHASE_AFTER;
}

void readers_rest(struct recorder *recorder)
{
	struct lane_reader *reader;
	struct lane_reader *next;

	DL_FOREACH_SAFE (recorder->readers, reader, next) {
		if (reader->idle_since) {
			if (recorder->time - reader->idle_since > SETTLING_TIME &&
			    is_quiet(reader->lane) && reader->lane->head == reader->tail)
				delist(recorder, reader);
		} else if (recorder->reader_count > FEW_READERS &&
			   recorder->time - reader->used_at > IDLE_TIME) {
			__atomic_store_n(&reader->lane->enabled, 0, __ATOMIC_SEQ_CST);
			reader->idle_since = clock_now();
		}
	}
}

bool lanes_await_quiet(const struct share *share)
{
	int64_t limit = clock_now() + QUIET_PATIENCE;

	if (share->readers)
		usleep(SETTLING_TIME / MICROSECOND);
	for (const struct lane_reader *reader = share->readers; reader;
	     reader = reader->next_sibling) {
		/* One that is at a stop will be taken out of the recorder there. */
		while (!is_quiet(reader->lane) &&
		       !waiter_has_stop(&reader->task->tracer->loop.waiter, reader->task->tid)) {
			if (clock_now() > limit)
				return false;
			usleep(SETTLING_TIME / MICROSECOND);
		}
	}
	return true;
}
