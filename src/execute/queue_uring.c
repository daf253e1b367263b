/* Four opcodes on a plain ring do not warrant liburing as a dependency. */
#include <errno.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "execute/queue.h"

struct uring_queue {
	struct async_queue queue;
	struct io_uring_params params;
	int fd;
	char *rings;
	size_t rings_size;
	struct io_uring_sqe *entries;
	unsigned unsent;
	int error; /* of a submission: the requests that it left behind end with it */
};

static struct uring_queue *uring_of(struct async_queue *queue)
{
	return container_of(queue, struct uring_queue, queue);
}

static atomic_uint *word(const struct uring_queue *uring, uint32_t offset)
{
	return (atomic_uint *)(uring->rings + offset);
}

static int uring_push(struct async_queue *queue, const struct replay_step *step, void *buffer,
		      void *tag)
{
	struct uring_queue *uring = uring_of(queue);
	atomic_uint *tail = word(uring, uring->params.sq_off.tail);
	unsigned slot = *tail & (uring->params.sq_entries - 1);
	struct io_uring_sqe *entry = &uring->entries[slot];

	*entry = (struct io_uring_sqe){.fd = step->source.handle->fd, .user_data = (uintptr_t)tag};
	if (step_is_transfer(step)) {
		entry->opcode = step->action == ACT_READ ? IORING_OP_READ : IORING_OP_WRITE;
		entry->addr = (uintptr_t)buffer;
		entry->len = step->size;
		entry->off = step->offset;
		entry->rw_flags = (int)step->flags;
	} else {
		entry->opcode = IORING_OP_FSYNC;
		entry->fsync_flags = step->action == ACT_FSYNC ? 0 : IORING_FSYNC_DATASYNC;
	}
	word(uring, uring->params.sq_off.array)[slot] = slot;
	++*tail;
	uring->unsent++;
	return 0;
}

static void enter(struct uring_queue *uring, unsigned wanted)
{
	long sent = syscall(SYS_io_uring_enter, uring->fd, uring->unsent, wanted,
			    wanted ? IORING_ENTER_GETEVENTS : 0, NULL, 0L);

	uring->error = sent < 0 && errno != EINTR ? errno : 0;
	uring->unsent -= MAX(sent, 0);
}

static void uring_flush(struct async_queue *queue)
{
	if (uring_of(queue)->unsent)
		enter(uring_of(queue), 0);
}

static bool take_completion(struct uring_queue *uring, struct queue_completion *completion)
{
	const struct io_cqring_offsets *offsets = &uring->params.cq_off;
	const struct io_uring_cqe *ended = (const void *)(uring->rings + offsets->cqes);
	atomic_uint *head = word(uring, offsets->head);

	if (*head == *word(uring, offsets->tail))
		return false;
	ended += *head & (uring->params.cq_entries - 1);
	*completion = (struct queue_completion){(void *)(uintptr_t)ended->user_data, ended->res};
	++*head;
	return true;
}

static bool take_unsent(struct uring_queue *uring, struct queue_completion *completion)
{
	if (!uring->error || !uring->unsent)
		return false;

	unsigned slot = --*word(uring, uring->params.sq_off.tail) & (uring->params.sq_entries - 1);

	uring->unsent--;
	*completion = (struct queue_completion){(void *)(uintptr_t)uring->entries[slot].user_data,
						-uring->error};
	return true;
}

static bool uring_reap(struct async_queue *queue, int64_t timeout,
		       struct queue_completion *completion)
{
	struct uring_queue *uring = uring_of(queue);

	/* While completions wait here, their successors gather for one system call. */
	if (take_completion(uring, completion))
		return true;
	uring_flush(queue);
	if (take_completion(uring, completion) || take_unsent(uring, completion))
		return true;
	if (timeout < 0) {
		enter(uring, 1);
	} else {
		struct timespec limit = to_timespec(timeout);

		ppoll(&(struct pollfd){.fd = uring->fd, .events = POLLIN}, 1, &limit, NULL);
	}
	return take_completion(uring, completion);
}

static void uring_close(struct async_queue *queue)
{
	struct uring_queue *uring = uring_of(queue);

	if (uring->rings)
		munmap(uring->rings, uring->rings_size);
	if (uring->entries)
		munmap(uring->entries, uring->params.sq_entries * sizeof(*uring->entries));
	close_fd(&uring->fd);
	free(uring);
}

static void *map_ring(const struct uring_queue *uring, size_t size, off_t offset)
{
	void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, uring->fd, offset);

	return ring == MAP_FAILED ? NULL : ring;
}

struct async_queue *uring_queue_open(unsigned depth)
{
	struct uring_queue *uring = NEW(struct uring_queue);
	struct io_uring_params *params = &uring->params;

	uring->queue = (struct async_queue){uring_push, uring_flush, uring_reap, uring_close};
	uring->fd = (int)syscall(SYS_io_uring_setup, depth, params);
	if (uring->fd >= 0) {
		/* Every kernel with openat2() has both rings in one mapping. */
		uring->rings_size =
			MAX(params->sq_off.array + params->sq_entries * sizeof(unsigned),
			    params->cq_off.cqes + params->cq_entries * sizeof(struct io_uring_cqe));
		uring->rings = map_ring(uring, uring->rings_size, IORING_OFF_SQ_RING);
		uring->entries = map_ring(uring, params->sq_entries * sizeof(*uring->entries),
					  IORING_OFF_SQES);
	}
	if (uring->rings && uring->entries)
		return &uring->queue;
	uring_close(&uring->queue);
	return NULL;
}
