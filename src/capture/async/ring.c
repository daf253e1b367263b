#include "capture/async/ring.h"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "tracee/mappings.h"
#include "tracee/proc.h"

enum { MAX_CQ_ENTRIES = 65536, MAX_HEADER = 1024, CACHE_LINE = 64 };

bool is_ring(const struct description *description)
{
	return description && description->file->path &&
	       strcmp(description->file->path->data, RING_NAME) == 0;
}

struct ring *ring_new(struct async *async, struct description *description)
{
	struct ring *ring = NEW(struct ring);

	ring->queue.tracer = async->tracer;
	ring->description = description_ref(description);
	DL_PREPEND(async->rings, ring);
	return ring;
}

void ring_free(struct async *async, struct ring *ring)
{
	queue_abandon(&ring->queue);
	slots_clear(&ring->slots);
	description_unref(ring->description);
	DL_DELETE(async->rings, ring);
	free(ring);
}

void rings_sweep(struct async *async)
{
	struct ring *ring;
	struct ring *next;

	DL_FOREACH_SAFE (async->rings, ring, next)
		if (!ring->references && (!ring->description || ring->description->references == 1))
			ring_free(async, ring);
}

/* Old kernels give all rings the one inode that eventfds have. */
static bool has_own_inode(const struct file *file)
{
	AUTO_CLOSE int fd = eventfd(0, EFD_CLOEXEC);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 && status.st_ino != file->inode;
}

struct ring *ring_find(const struct async *async, const struct description *description)
{
	struct ring *ring;

	if (!is_ring(description))
		return NULL;
	DL_SEARCH_SCALAR(async->rings, ring, description, description);
	if (ring)
		return ring;
	/* A process that was attached to, or was sent the fd, has a description of its own. */
	DL_FOREACH (async->rings, ring)
		if (ring->description && ring->description->file->inode == description->file->inode)
			return has_own_inode(description->file) ? ring : NULL;
	return NULL;
}

uint32_t ring_array_offset(const struct io_uring_params *params, size_t cqe_size)
{
	const size_t small = sizeof(struct io_uring_cqe);

	/* For large entries the kernel doubles the whole, header included. */
	return (uint32_t)roundup((params->cq_off.cqes + params->cq_entries * small) *
					 (cqe_size / small),
				 CACHE_LINE);
}

static bool is_entry_count(uint32_t count)
{
	return count && count <= MAX_CQ_ENTRIES && powerof2(count);
}

bool ring_set_params(struct ring *ring, const struct io_uring_params *params)
{
	bool sane = is_entry_count(params->sq_entries) && is_entry_count(params->cq_entries) &&
		    params->cq_off.cqes && params->cq_off.cqes <= MAX_HEADER &&
		    !(params->flags & ~(uint32_t)SETUP_KNOWN);

	ring->params = *params;
	if (!sane)
		ring->params.sq_entries = 0;
	return sane;
}

/* The address that a program gives with NO_MMAP ends each struct of offsets. */
static uint64_t user_address(const void *offsets)
{
	uint64_t address;

	memcpy(&address, (const char *)offsets + sizeof(struct io_sqring_offsets) - sizeof(address),
	       sizeof(address));
	return address;
}

struct ring_addresses ring_find_addresses(const struct ring *ring, const struct task *task)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	struct ring_addresses found = {0};

	if (ring->params.flags & SETUP_NO_MMAP)
		return (struct ring_addresses){.rings = user_address(&ring->params.cq_off),
					       .sqes = user_address(&ring->params.sq_off)};
	if (!ring->description || !mappings_read(&mappings, task->tid))
		return found;
	for (size_t i = 0; i < mappings.count; i++) {
		const struct mapping *mapping = &mappings.items[i];
		uint64_t size = mapping->end - mapping->start;

		if (strcmp(mapping->path, RING_NAME) != 0 ||
		    mapping->inode != ring->description->file->inode)
			continue;
		if (mapping->offset == IORING_OFF_SQES) {
			found.sqes = mapping->start;
			found.sqes_size = size;
		} else if (mapping->offset <= IORING_OFF_CQ_RING && size > found.rings_size) {
			found.rings = mapping->start;
			found.rings_size = size;
		}
	}
	return found;
}

struct ring_view *ring_view_get(struct ring *ring, struct task *task, int fd)
{
	struct async_space *space = async_space_of(task);
	struct ring_view *view;

	DL_SEARCH_SCALAR(space->views, view, ring, ring);
	if (!view) {
		struct ring_addresses mappings = ring_find_addresses(ring, task);

		for (struct ring_view *other = space->views; other; other = other->next)
			if (other->rings == mappings.rings)
				other->rings = other->sqes = 0;
		view = NEW(struct ring_view);
		*view = (struct ring_view){ring, mappings.rings, mappings.sqes, .fd = NONE};
		ring->references++;
		ring->views++;
		DL_PREPEND(space->views, view);
	}
	if (fd != NONE)
		view->fd = fd;
	view->user = task->tid;
	return view;
}

void ring_view_close(struct async_space *space, struct ring_view *view)
{
	view->ring->references--;
	if (--view->ring->views == 0)
		queue_abandon(&view->ring->queue);
	DL_DELETE(space->views, view);
	free(view);
}

/*
 * Before Linux 6.10 another process cannot read a ring's mapping, and a program
 * may have unmapped it. So it is mapped here, for no longer than the copy takes.
 */
static bool read_through_fd(const struct ring_view *view, struct task *task, uint64_t region,
			    size_t offset, void *into, size_t size)
{
	const struct ring *ring = view->ring;
	struct stat status;

	if (!ring->description ||
	    ring_find(async_of(task), files_get(&task->files, view->fd)) != ring)
		return false;

	AUTO_CLOSE int fd = proc_borrow_fd(task->process->pid, view->fd);

	if (fd < 0 || fstat(fd, &status) < 0 || status.st_ino != ring->description->file->inode ||
	    status.st_dev != ring->description->file->device)
		return false;

	/* Some kernels map a region only as a whole. */
	const struct io_uring_params *params = &ring->params;
	size_t whole = region == IORING_OFF_SQES
			       ? params->sq_entries * ring_sqe_size(ring)
			       : params->cq_off.cqes + params->cq_entries * ring_cqe_size(ring);
	size_t length = MAX(whole, offset + size);

	if (region != IORING_OFF_SQES && params->sq_off.array)
		length = MAX(length, params->sq_off.array + params->sq_entries * sizeof(uint32_t));

	char *memory = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, (off_t)region);

	if (memory == MAP_FAILED)
		return false;
	memcpy(into, memory + offset, size);
	munmap(memory, length);
	return true;
}

bool ring_view_read(const struct ring_view *view, struct task *task, uint64_t region, size_t offset,
		    void *into, size_t size)
{
	uint64_t address = region == IORING_OFF_SQES ? view->sqes : view->rings;

	return (address && read_whole(task, address + offset, into, size)) ||
	       read_through_fd(view, task, region, offset, into, size);
}

static uint32_t word_at(const uint32_t *header, uint32_t offset)
{
	return header[offset % MAX_HEADER / sizeof(*header)];
}

static bool read_state(const struct ring_view *view, struct task *task, struct ring_state *state)
{
	const struct io_uring_params *params = &view->ring->params;
	uint32_t header[MAX_HEADER / sizeof(uint32_t)] = {0};

	if (!ring_view_read(view, task, IORING_OFF_SQ_RING, 0, header, params->cq_off.cqes))
		return false;
	*state = (struct ring_state){
		word_at(header, params->sq_off.head), word_at(header, params->sq_off.tail),
		word_at(header, params->cq_off.head), word_at(header, params->cq_off.tail)};
	/* Most unmappings are not seen, so something else may be at the address by now. */
	return word_at(header, params->sq_off.ring_entries) == params->sq_entries &&
	       word_at(header, params->cq_off.ring_entries) == params->cq_entries &&
	       word_at(header, params->cq_off.ring_mask) == params->cq_entries - 1 &&
	       (int32_t)(state->cq_tail - view->ring->cq_seen) >= 0;
}

bool ring_view_read_state(struct ring_view *view, struct task *task, struct ring_state *state)
{
	if (!view->ring->params.sq_entries)
		return false;
	if (read_state(view, task, state))
		return true;
	if (!view->rings)
		return false;
	view->rings = view->sqes = 0;
	return read_state(view, task, state);
}
