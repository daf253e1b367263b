/*
 * Runs inside the tracee, on its lane's own stack, without libc. It writes a record
 * before a call and one after it.
 *
 * No signal handler ever runs while a thread is in here: the tracer sees each
 * signal first, and takes the thread out (extract.c).
 */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <asm/errno.h>

#include "base/kernel.h"
#include "capture/recorder/resident/arguments.h"
#include "capture/recorder/resident/find_stack.h"
#include "capture/recorder/resident/names.h"
#include "capture/recorder/resident/new_fds.h"

enum { CACHE_LINE = 64, PREFETCH_AHEAD = 16 * CACHE_LINE };
/* Some tens of microseconds: no disk answers sooner. */
enum { SLOW_CYCLES = 1 << 16, BLOCK_BYTES = 512 };

bool record_entry(struct lane *lane);
bool record_exit(struct lane *lane);

static uint64_t return_ip(const struct lane *lane)
{
	return *(const uint64_t *)(lane->fallback - STUB_FALLBACK + STUB_RETURN_IP);
}

static int64_t position_of(const struct lane *lane, const struct call_plan *plan, unsigned wanted,
			   unsigned side)
{
	if (!(wanted >> side & 1))
		return -1;

	long position = own_call((long)lane->args[plan->moved[side]], 0, SEEK_CUR, 0, 0, SYS_lseek);

	return position < 0 ? -1 : position;
}

/*
 * Two calls that move one offset at once make the model lose it. It would learn of
 * that too late to ask for the offsets of the calls that follow, so they are taken unasked.
 */
static void count_mover(struct lane *lane, struct fd_entry *entry)
{
	if (__atomic_fetch_add(&entry->movers, 1, __ATOMIC_SEQ_CST))
		fd_entry_raise(entry, FD_POSITION);
	lane->movers[lane->movers[0] != 0] = (uint64_t)entry;
}

/* NULL unless the step is about an fd. */
static struct fd_entry *step_entry(const struct lane *lane, const struct copy_step *step)
{
	return step->kind == STEP_FD ? entry_of(lane->args[step->arg]) : NULL;
}

/* Some calls can be followed from their records on certain kinds of fd only. */
static bool suits_fd(const struct lane *lane, const struct call_plan *plan)
{
	const struct fd_entry *entry =
		plan->flags & (PLAN_MAPS | PLAN_SETS_FLAGS) ? step_entry(lane, plan->steps) : NULL;

	if (!entry)
		return true;
	/* The tracer has to see where an io_uring is mapped. */
	if (plan->flags & PLAN_MAPS)
		return entry->has_name;
	return entry->state == FD_PLAIN ||
	       (entry->state <= FD_FOLLOWED && !(lane->args[2] & O_APPEND));
}

/* Returns a bit for each side whose offset before the call is needed, besides the one after it. */
static unsigned plan_positions(struct lane *lane, const struct call_plan *plan)
{
	unsigned wants_start = 0;

	lane->movers[0] = lane->movers[1] = lane->wants_position = 0;
	lane->position_before = lane->target_position_before = -1;
	for (unsigned side = 0; side < 2 && plan->flags & PLAN_MOVES; side++) {
		struct fd_entry *entry = plan->moved[side] == NO_ARG
						 ? NULL
						 : entry_of(lane->args[plan->moved[side]]);

		if (!entry || entry->state == FD_PLAIN || lane->movers[0] == (uint64_t)entry)
			continue;
		if (entry->state != FD_POSITION)
			count_mover(lane, entry);

		/* pwritev2 can append on any fd, and not append on any. */
		uint8_t state = lane->number == SYS_pwritev2 ? FD_POSITION : entry->state;

		if (state >= FD_APPENDS)
			lane->wants_position |= 1U << side;
		if (state == FD_POSITION || (state == FD_APPENDS && !(plan->flags & PLAN_SENDS)))
			wants_start |= 1U << side;
	}
	return wants_start;
}

/* The tracer relies on this being asked again once the phase is set: see lanes_disable(). */
static bool is_enabled(const struct lane *lane)
{
	return __atomic_load_n(&lane->enabled, __ATOMIC_RELAXED) == LANE_MAGIC;
}

static void publish(struct lane *lane, struct record_head *head, const struct record_writer *writer)
{
	head->size = (uint32_t)(writer->next - (uint8_t *)head);
	__atomic_store_n(&lane->head, lane->head + head->size, __ATOMIC_RELEASE);
	/* The tracer reads late inputs from the program until it sees the exit's record. */
	if (lane->late_steps)
		__atomic_thread_fence(__ATOMIC_RELEASE);
	/* The tracer's core has read these lines since we last wrote them. */
	for (uint64_t at = 0; at < LESSER(head->size, PREFETCH_AHEAD); at += CACHE_LINE)
		prefetch_to_write((char *)head + PREFETCH_AHEAD + at);
}

/* As the lane's `blocks_read`. */
static uint64_t count_blocks(void)
{
	struct rusage usage;

	usage.ru_inblock = -1;
	own_call(RUSAGE_THREAD, (long)&usage, 0, 0, 0, SYS_getrusage);
	return (uint64_t)(usage.ru_inblock + 1);
}

/* Pipes and sockets are often slow, and never because of a disk. */
static bool may_fetch(struct lane *lane, const struct call_plan *plan)
{
	const struct fd_entry *entry = step_entry(lane, plan->steps);

	if (!(plan->flags & PLAN_MAY_FETCH) ||
	    (entry && !entry->has_name && !(plan->flags & (PLAN_COPIES | PLAN_DESCRIBES))))
		return false;
	if (!lane->blocks_read)
		lane->blocks_read = count_blocks();
	return lane->blocks_read;
}

static int64_t bytes_fetched(struct lane *lane, uint64_t cycles)
{
	uint64_t before = lane->blocks_read;

	if (!lane->began || cycles - lane->began < SLOW_CYCLES)
		return -1;
	lane->blocks_read = count_blocks();
	return lane->blocks_read < before ? -1
					  : (int64_t)(lane->blocks_read - before) * BLOCK_BYTES;
}

/* How many bytes of buffers fit in the ring besides so many bare records; negative if they don't.
 */
static int64_t room_for_data(const struct lane *lane, int64_t records)
{
	uint64_t used = lane->head - __atomic_load_n(&lane->tail, __ATOMIC_ACQUIRE);

	return used > RING_SIZE ? -1
				: LESSER(RING_SIZE - (int64_t)used - records * BARE_ROOM, MAX_DATA);
}

/* False if the call has to be made in the ordinary way, with its stops. */
bool record_entry(struct lane *lane)
{
	struct entry_record *record = (struct entry_record *)&lane->ring[lane->head % RING_SIZE];
	struct record_writer writer = {.lane = lane, .next = (uint8_t *)(record + 1)};
	const struct call_plan *plan =
		is_enabled(lane) ? plan_for(&REGION->plans, lane->number, lane->args) : NULL;

	lane->plan = (uint64_t)plan;
	if (plan && plan->flags & PLAN_PASSES)
		return !meets_patch(REGION, lane);

	int64_t room = plan ? room_for_data(lane, 2) : -1;

	if (room < 0)
		return false;
	lane->late_steps = lane->requested = 0;
	writer.data_left = (uint64_t)room;
	writer.cycles = read_cycles_unfenced();
	record->stack = plan->flags & PLAN_STACK ? find_stack(REGION, lane, return_ip(lane)) : 0;
	if ((plan->flags & PLAN_STACK && !record->stack) || !suits_fd(lane, plan) ||
	    !(plan->flags & PLAN_DESCRIBES ? put_description(&writer, plan)
					   : put_inputs(&writer, plan)) ||
	    (plan->flags & PLAN_RENAMES && !put_renamed(&writer, plan)) ||
	    (plan->flags & PLAN_REMOVES && !put_removed(&writer, plan)))
		return false;

	bool fetches = may_fetch(lane, plan);
	unsigned wants_start = plan_positions(lane, plan);

	if (plan->flags & PLAN_CLOSES)
		set_entry(lane->args[0], (struct fd_entry){.state = FD_UNKNOWN});
	record->number = (uint16_t)lane->number;
	record->has_late_inputs = lane->late_steps != 0;
	record->renews_name = writer.renewed != NULL;
	record->ip = return_ip(lane);
	record->sp = lane->sp;
	for (size_t i = 0; i < 6; i++)
		record->args[i] = lane->args[i];
	record->head.kind = RECORD_ENTRY;
	record->head.cycles = read_cycles();
	lane->began = fetches ? record->head.cycles : 0;
	publish(lane, &record->head, &writer);
	if (writer.renewed)
		writer.renewed->name_expires = coarse_time(writer.cycles) + REGION->name_lifetime;
	/* Only now, so that whoever else moves the offset from here on is seen to overlap. */
	if (wants_start) {
		lane->position_before = position_of(lane, plan, wants_start, 0);
		lane->target_position_before = position_of(lane, plan, wants_start, 1);
	}
	return true;
}

static bool removes_directory(const struct lane *lane)
{
#ifdef SYS_rmdir
	if (lane->number == SYS_rmdir)
		return true;
#endif
	return lane->number == SYS_unlinkat && lane->args[2] & AT_REMOVEDIR;
}

static bool put_results(struct record_writer *writer, const struct call_plan *plan)
{
	const struct lane *lane = writer->lane;

	if (lane->late_steps && !put_late_inputs(writer, plan))
		return false;
	/* A connect may have got its addresses even so. */
	if (plan->flags & PLAN_NEEDS_ADDRESSES && !(plan->flags & PLAN_MAKES_FD) &&
	    !put_addresses(writer, (long)lane->args[0], true))
		return false;
	if (result_is_errno(lane->result))
		return lane->result != -EINTR;
	if (plan->flags & PLAN_STOPS_ON_SUCCESS ||
	    (plan->flags & PLAN_SENDS && (uint64_t)lane->result < lane->requested))
		return false;
	if (plan->kept_words)
		put_words(writer, plan);
	if (plan->flags & (PLAN_RENAMES | PLAN_REMOVES))
		__atomic_add_fetch(&REGION->removals, 1, __ATOMIC_RELAXED);
	if (removes_directory(lane))
		__atomic_add_fetch(&REGION->name_epoch, 1, __ATOMIC_RELAXED);
	return put_outputs(writer, plan) && put_new_fds(writer, plan);
}

/* False if the tracer has to complete the call, at a stop. */
bool record_exit(struct lane *lane)
{
	struct exit_record *record = (struct exit_record *)&lane->ring[lane->head % RING_SIZE];
	struct record_writer writer = {.lane = lane, .next = (uint8_t *)(record + 1)};
	const struct call_plan *plan = (const struct call_plan *)lane->plan;

	if (!is_enabled(lane))
		return false;
	if (plan->flags & PLAN_PASSES)
		return true;

	int64_t room = room_for_data(lane, 1);

	if (room < 0)
		return false;
	writer.data_left = (uint64_t)room;
	record->before[0] = lane->position_before;
	record->before[1] = lane->target_position_before;
	for (unsigned side = 0; side < 2; side++)
		record->after[side] = position_of(lane, plan, (unsigned)lane->wants_position, side);
	record->head.cycles = writer.cycles = read_cycles_unfenced();
	record->head.kind = RECORD_EXIT;
	record->result = lane->result;
	if (!put_results(&writer, plan)) {
		record->head.kind = RECORD_RETURN;
		writer.next = (uint8_t *)(record + 1);
		publish(lane, &record->head, &writer);
		return false;
	}
	record->disk_read = bytes_fetched(lane, writer.cycles);
	publish(lane, &record->head, &writer);
	for (size_t i = 0; i < 2 && lane->movers[i]; i++)
		__atomic_fetch_sub(&((struct fd_entry *)lane->movers[i])->movers, 1,
				   __ATOMIC_RELEASE);
	return true;
}
