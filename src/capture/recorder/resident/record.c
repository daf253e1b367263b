/*
 * Runs inside the tracee, on its lane's own stack, without libc. It copies what
 * the tracer would have read at the two stops of a call.
 *
 * No signal handler ever runs while a thread is in here: the tracer sees each
 * signal first, and takes the thread out (extract.c).
 */
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <asm/errno.h>

#include "base/kernel.h"
#include "capture/recorder/resident/readable.h"
#include "tracee/statx_mask.h"

#define REGION ((struct shared_memory *)REGION_BASE)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))

enum { CACHE_LINE = 64, PREFETCH_AHEAD = 16 * CACHE_LINE };
/* Some milliseconds: how long another process's change to a direct way may go unnoticed. */
enum { DIRECT_CYCLES = 1 << 24 };

typedef uint64_t loose_word __attribute__((aligned(1), may_alias));

bool record_entry(struct lane *lane);
bool record_exit(struct lane *lane);

/* A record in the making. */
struct record_writer {
	struct lane *lane;
	uint8_t *next;
	uint64_t data_left;
	bool at_exit;
	uint64_t cycles;
};

static uint8_t *chunk_data(const struct record_writer *writer)
{
	return writer->next + sizeof(struct chunk);
}

static void end_chunk(struct record_writer *writer, uint64_t address, uint64_t size)
{
	*(struct chunk *)writer->next = (struct chunk){address, size};
	writer->next += sizeof(struct chunk) + (size + 7) / 8 * 8;
}

/* What the kernel has just read or filled for a call that succeeded is known to be there. */
static bool may_read(const struct record_writer *writer, uint64_t address, uint64_t size)
{
	return writer->at_exit || is_readable(writer->lane, address, size, writer->cycles);
}

static bool put_bytes(struct record_writer *writer, uint64_t address, uint64_t size)
{
	const uint8_t *from = (const uint8_t *)address;
	uint8_t *to = chunk_data(writer);
	uint64_t done = 0;

	if (!size || !address)
		return true;
	if (size > writer->data_left || !may_read(writer, address, size))
		return false;
	writer->data_left -= size;
	for (; done + 8 <= size; done += 8)
		*(loose_word *)(to + done) = *(const loose_word *)(from + done);
	for (; done < size; done++)
		to[done] = from[done];
	end_chunk(writer, address, size);
	return true;
}

static bool put_string(struct record_writer *writer, uint64_t address)
{
	const uint8_t *from = (const uint8_t *)address;
	uint8_t *to = chunk_data(writer);

	if (!address)
		return true;
	for (uint64_t size = 0; size < PATH_MAX; size++) {
		if ((!size || (address + size) % PAGE_BYTES == 0) &&
		    !may_read(writer, address + size, 1))
			return false;
		to[size] = from[size];
		if (!to[size]) {
			end_chunk(writer, address, size + 1);
			return true;
		}
	}
	return false;
}

/* How much of a buffer of `size` bytes holds data in this pass. */
static uint64_t filled(const struct record_writer *writer, const struct copy_step *step,
		       uint64_t size)
{
	if (writer->at_exit)
		return LESSER(size, (uint64_t)writer->lane->result);
	return step->at_exit ? 0 : size;
}

static bool put_vector(struct record_writer *writer, const struct copy_step *step, uint64_t address,
		       uint64_t count)
{
	const struct iovec *vector = (const struct iovec *)address;
	uint64_t left = filled(writer, step, UINT64_MAX);

	if (count > MAX_IOVECS || !address || !put_bytes(writer, address, count * sizeof(*vector)))
		return false;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t used = LESSER(vector[i].iov_len, left);

		if (!put_bytes(writer, (uint64_t)vector[i].iov_base,
			       LESSER(used, REGION->string_limit)))
			return false;
		left -= used;
		writer->lane->requested += writer->at_exit ? 0 : vector[i].iov_len;
	}
	return true;
}

/* The kernel may have filled less than the room that the program claims to have. */
static bool put_address(struct record_writer *writer, uint64_t address)
{
	uint64_t size = LESSER(writer->lane->address_room, sizeof(struct sockaddr_storage));

	return !address || !size ||
	       (is_readable(writer->lane, address, size, writer->cycles) &&
		put_bytes(writer, address, size));
}

/* Control messages can carry fds, which only a stop can follow. */
static bool put_message(struct record_writer *writer, const struct copy_step *step,
			uint64_t address)
{
	const struct msghdr *message = (const struct msghdr *)address;

	if (!may_read(writer, address, sizeof(*message)) || message->msg_controllen)
		return false;
	if (!writer->at_exit)
		writer->lane->address_room = message->msg_namelen;
	return put_bytes(writer, address, sizeof(*message)) &&
	       put_address(writer, (uint64_t)message->msg_name) &&
	       put_vector(writer, step, (uint64_t)message->msg_iov, message->msg_iovlen);
}

static bool put_address_out(struct record_writer *writer, uint64_t address, uint64_t room_at)
{
	if (writer->at_exit)
		return put_address(writer, address);
	writer->lane->address_room = 0;
	if (!address || !room_at)
		return true;
	if (!may_read(writer, room_at, sizeof(socklen_t)))
		return false;
	writer->lane->address_room = *(const socklen_t *)room_at;
	return true;
}

/* NULL for an fd beyond the table, and for a negative one. */
static struct fd_entry *entry_of(uint64_t fd)
{
	return (uint32_t)fd < FD_STATES ? &REGION->fds[(uint32_t)fd] : NULL;
}

static bool is_known(const struct record_writer *writer, const struct fd_entry *entry)
{
	return entry && entry->state != FD_UNKNOWN &&
	       (!entry->has_name ||
		entry->name_expires - coarse_time(writer->cycles) <= REGION->name_lifetime);
}

/* False if the argument is too large or unreadable, or names an fd that the model must look at. */
static inline bool take_step(struct record_writer *writer, const struct copy_step *step)
{
	uint64_t value = writer->lane->args[step->arg];
	uint64_t length = writer->lane->args[step->length];

	switch (step->kind) {
	case STEP_FD:
		return (int)value < 0 || is_known(writer, entry_of(value));
	case STEP_STRING:
		return is_known(writer, &REGION->cwd) && put_string(writer, value);
	case STEP_FIXED:
		return put_bytes(writer, value, step->size);
	case STEP_DATA:
		writer->lane->requested = length;
		return put_bytes(writer, value,
				 LESSER(filled(writer, step, length), REGION->string_limit));
	case STEP_WHOLE:
		return put_bytes(writer, value, filled(writer, step, length));
	case STEP_ADDRESS_OUT:
		return put_address_out(writer, value, length);
	case STEP_VECTOR:
		return put_vector(writer, step, value, length);
	default:
		return put_message(writer, step, value);
	}
}

static inline bool take_steps(struct record_writer *writer, const struct call_plan *plan)
{
	for (const struct copy_step *step = plan->steps; step->kind != STEP_END; step++)
		if ((writer->at_exit ? step->at_exit : step->at_entry) && !take_step(writer, step))
			return false;
	return true;
}

static uint64_t return_ip(const struct lane *lane)
{
	return *(const uint64_t *)(lane->fallback - STUB_FALLBACK + STUB_RETURN_IP);
}

static bool is_in_chain(const struct lane *lane, const struct chain *chain)
{
	if (chain->ip != return_ip(lane) || chain->sp != lane->sp ||
	    (chain->uses_fp && chain->fp != lane->callee_saved[0]))
		return false;
	for (uint32_t i = 0; i < chain->count; i++)
		if (*(const loose_word *)chain->words[i].address != chain->words[i].value)
			return false;
	return true;
}

static uint32_t find_stack(const struct lane *lane)
{
	uint32_t at = __atomic_load_n(&REGION->buckets[chain_bucket(return_ip(lane), lane->sp)],
				      __ATOMIC_ACQUIRE);

	/* Each chain lies before the one that names it, so even a damaged list ends. */
	for (uint32_t limit = CHAIN_WORDS; at && at < limit;) {
		const struct chain *chain = (const struct chain *)&REGION->chains[at];

		if (is_in_chain(lane, chain))
			return chain->stack;
		limit = at;
		at = chain->next;
	}
	return 0;
}

static void set_entry(uint64_t fd, struct fd_entry value)
{
	struct fd_entry *entry = entry_of(fd);

	value.movers = 0;
	if (entry)
		*entry = value;
}

static int64_t position_of(const struct lane *lane)
{
	long position = own_call((long)lane->args[0], 0, SEEK_CUR, 0, 0, SYS_lseek);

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
	lane->mover = (uint64_t)entry;
}

/* True if the offset before the call is needed, besides the one after it. */
static bool plan_positions(struct lane *lane, const struct call_plan *plan)
{
	struct fd_entry *entry = plan->flags & PLAN_MOVES ? entry_of(lane->args[0]) : NULL;

	lane->mover = lane->wants_position = 0;
	lane->position_before = -1;
	if (!entry || entry->state == FD_PLAIN)
		return false;
	if (entry->state != FD_POSITION)
		count_mover(lane, entry);

	/* pwritev2 can append on any fd, and not append on any. */
	uint8_t state = lane->number == SYS_pwritev2 ? FD_POSITION : entry->state;

	lane->wants_position = state >= FD_APPENDS;
	return state == FD_POSITION || (state == FD_APPENDS && !(plan->flags & PLAN_SENDS));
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
	/* The tracer's core has read these lines since we last wrote them. */
	for (uint64_t at = 0; at < LESSER(head->size, PREFETCH_AHEAD); at += CACHE_LINE)
		__asm__ volatile("prefetchw (%0)" : : "r"((char *)head + PREFETCH_AHEAD + at));
}

/* False if the call has to be made in the ordinary way, with its stops. */
bool record_entry(struct lane *lane)
{
	struct entry_record *record = (struct entry_record *)&lane->ring[lane->head % RING_SIZE];
	struct record_writer writer = {lane, (uint8_t *)(record + 1), MAX_DATA, false, 0};
	const struct call_plan *plan = is_enabled(lane) ? plan_for(REGION->plans, REGION->commands,
								   lane->number, lane->args[1])
							: NULL;

	if (!plan ||
	    lane->head - __atomic_load_n(&lane->tail, __ATOMIC_ACQUIRE) > RING_SIZE - 2 * CALL_ROOM)
		return false;
	lane->requested = 0;
	writer.cycles = read_cycles_unfenced();
	record->stack = plan->flags & PLAN_STACK ? find_stack(lane) : 0;
	if ((plan->flags & PLAN_STACK && !record->stack) || !take_steps(&writer, plan))
		return false;

	lane->plan = (uint64_t)plan;

	bool wants_start = plan_positions(lane, plan);

	if (plan->flags & PLAN_CLOSES)
		set_entry(lane->args[0], (struct fd_entry){FD_UNKNOWN});
	record->number = (uint32_t)lane->number;
	record->ip = return_ip(lane);
	record->sp = lane->sp;
	for (size_t i = 0; i < 6; i++)
		record->args[i] = lane->args[i];
	record->head.kind = RECORD_ENTRY;
	record->head.cycles = read_cycles();
	publish(lane, &record->head, &writer);
	/* Only now, so that whoever else moves the offset from here on is seen to overlap. */
	if (wants_start)
		lane->position_before = position_of(lane);
	return true;
}

/* Whether the file that an open gave cannot be other than the last component of its name. */
static bool takes_name_literally(uint64_t flags)
{
	return !(flags & O_TMPFILE & ~O_DIRECTORY) &&
	       (flags & O_NOFOLLOW || (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL));
}

/* Up to and with the last slash. */
static uint64_t directory_size(const char *name)
{
	uint64_t size = 0;

	for (uint64_t i = 0; name[i]; i++)
		if (name[i] == '/')
			size = i + 1;
	return size;
}

static bool same_bytes(const char *a, const char *b, uint64_t size)
{
	while (size && a[size - 1] == b[size - 1])
		size--;
	return !size;
}

/* Whether the way from the open's directory to the last component is known to hold no link. */
static bool is_direct(const struct lane *lane, const char *name, uint64_t cycles)
{
	const struct direct_way *way = &lane->direct;
	uint64_t size = directory_size(name);

	return !size ||
	       (size == way->size && name[size] && name[size] != '.' &&
		way->name_epoch == REGION->name_epoch && cycles - way->cycles < DIRECT_CYCLES &&
		size <= sizeof(way->name) && same_bytes(name, way->name, size));
}

static void note_if_direct(struct lane *lane, const char *name, const struct chunk *link,
			   uint64_t epoch, uint64_t cycles)
{
	struct direct_way *way = &lane->direct;
	const char *real = (const char *)(link + 1);
	uint64_t size = directory_size(name);

	if (size > sizeof(way->name))
		return;
	for (uint64_t i = 0; i <= link->size; i++)
		if (name[i] != (i < link->size ? real[i] : '\0'))
			return;
	way->size = 0;
	for (uint64_t i = 0; i < size; i++)
		way->name[i] = name[i];
	way->name_epoch = epoch;
	way->cycles = cycles;
	way->size = size;
}

static bool put_link(struct record_writer *writer, long fd)
{
	static const char directory[] = "/proc/thread-self/fd/";
	char path[sizeof(directory) + 12];
	char *start = path + sizeof(path);

	*--start = '\0';
	do
		*--start = (char)('0' + fd % 10);
	while (fd /= 10);
	for (size_t i = sizeof(directory) - 1; i--;)
		*--start = directory[i];

	long size = own_call((long)start, (long)chunk_data(writer), PATH_MAX, 0, 0, SYS_readlink);

	if (size <= 0 || size >= PATH_MAX)
		return false;
	end_chunk(writer, CHUNK_LINK, (uint64_t)size);
	return true;
}

/* Reading the link takes longer than most opens, so it is left out where the name tells it. */
static bool put_path(struct record_writer *writer, const char *name, uint64_t flags)
{
	struct lane *lane = writer->lane;
	const struct chunk *link = (const struct chunk *)writer->next;
	uint64_t epoch = REGION->name_epoch;
	bool literal = takes_name_literally(flags);

	if (literal && is_direct(lane, name, writer->cycles))
		return true;
	if (!put_link(writer, lane->result))
		return false;
	if (literal)
		note_if_direct(lane, name, link, epoch, writer->cycles);
	return true;
}

static bool has_plain_offsets(const struct statx *status)
{
	for (size_t i = 0; !status->stx_dev_major && i < PLAIN_DEVICES; i++)
		if (REGION->plain_devices[i] == status->stx_dev_minor)
			return true;
	return status->stx_dev_major;
}

static enum fd_state state_of_opened(const struct statx *status, uint64_t flags)
{
	if (!S_ISREG(status->stx_mode) && !S_ISBLK(status->stx_mode))
		return FD_PLAIN;
	if (!has_plain_offsets(status))
		return FD_POSITION;
	return flags & O_APPEND ? FD_APPENDS : FD_FOLLOWED;
}

/* The fd may be closed again before the tracer looks, so its facts are taken now. */
static bool put_opened(struct record_writer *writer, const struct call_plan *plan)
{
	const struct lane *lane = writer->lane;
	uint64_t flags = plan->flags & PLAN_CREATS ? O_CREAT : lane->args[plan->path + 1];

	if (own_call(lane->result, (long)"", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, FD_FACTS_MASK,
		     (long)chunk_data(writer), SYS_statx) < 0)
		return false;
	end_chunk(writer, CHUNK_STATX, sizeof(struct statx));

	const struct fd_entry entry = {
		.state = state_of_opened(
			(const struct statx *)(writer->next - sizeof(struct statx)), flags),
		.has_name = true,
		.name_expires = coarse_time(writer->cycles) + REGION->name_lifetime,
	};

	if (!put_path(writer, (const char *)lane->args[plan->path], flags))
		return false;
	set_entry((uint64_t)lane->result, entry);
	return true;
}

/* Each fd has its own count of movers, so with two of them an overlap would go unnoticed. */
static void copy_entry(uint64_t from, uint64_t to)
{
	struct fd_entry *entry = entry_of(from);

	if (!entry)
		return;
	if (entry->state != FD_PLAIN)
		fd_entry_raise(entry, FD_POSITION);
	set_entry(to, *entry);
}

static bool put_results(struct record_writer *writer, const struct call_plan *plan)
{
	const struct lane *lane = writer->lane;

	if (result_is_errno(lane->result))
		return lane->result != -EINTR;
	if (plan->flags & PLAN_SENDS && (uint64_t)lane->result < lane->requested)
		return false;
	if (lane->number == SYS_rmdir ||
	    (lane->number == SYS_unlinkat && lane->args[2] & AT_REMOVEDIR))
		__atomic_add_fetch(&REGION->name_epoch, 1, __ATOMIC_RELAXED);
	if (plan->flags & PLAN_DUPS)
		copy_entry(lane->args[0], (uint64_t)lane->result);
	return take_steps(writer, plan) &&
	       (!(plan->flags & PLAN_OPENS) || put_opened(writer, plan));
}

/* False if the tracer has to complete the call, at a stop. */
bool record_exit(struct lane *lane)
{
	struct exit_record *record = (struct exit_record *)&lane->ring[lane->head % RING_SIZE];
	struct record_writer writer = {lane, (uint8_t *)(record + 1), MAX_DATA, true, 0};

	if (!is_enabled(lane))
		return false;
	record->position_before = lane->position_before;
	record->position_after = lane->wants_position ? position_of(lane) : -1;
	record->head.cycles = writer.cycles = read_cycles_unfenced();
	record->head.kind = RECORD_EXIT;
	record->result = lane->result;
	if (!put_results(&writer, (const struct call_plan *)lane->plan))
		return false;
	publish(lane, &record->head, &writer);
	if (lane->mover)
		__atomic_fetch_sub(&((struct fd_entry *)lane->mover)->movers, 1, __ATOMIC_RELEASE);
	return true;
}
