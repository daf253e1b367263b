#include "capture/async/discover.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/match.h"
#include "capture/async/earlier_slots.h"
#include "tracee/proc.h"

static const char *read_fdinfo(struct buffer *contents, const struct task *task, int fd)
{
	char name[32];

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	return fd == NONE ? NULL : proc_read(contents, task->tid, name);
}

/* The offsets in a ring's header are the same for all rings of one kernel. */
static bool ask_offsets(struct io_uring_params *params)
{
	AUTO_CLOSE int fd = (int)syscall(SYS_io_uring_setup, 1, params);

	params->sq_off.array = 0;
	return fd >= 0;
}

static bool read_word(const struct ring_view *view, struct task *task, size_t offset,
		      uint32_t *word)
{
	return ring_view_read(view, task, IORING_OFF_SQ_RING, offset, word, sizeof(*word));
}

static bool has_earlier_requests(struct ring *ring, struct task *task, int fd, const char *info)
{
	const char *taken = proc_field(info, "SqHead");
	const char *posted = proc_field(info, "CqTail");

	if (taken && posted)
		return strtoul(taken, NULL, 10) != strtoul(posted, NULL, 10);

	/* Before Linux 5.16 only the ring itself tells. */
	struct ring_view view = {.ring = ring, .fd = fd};
	struct io_uring_params params = {0};
	uint32_t head, tail;

	return ask_offsets(&params) && read_word(&view, task, params.sq_off.head, &head) &&
	       read_word(&view, task, params.cq_off.tail, &tail) && head != tail;
}

struct ring *ring_discover(struct async *async, struct task *task, int fd)
{
	AUTO_BUFFER struct buffer contents = {0};
	struct model_context context = task_context(task);
	struct description *description = fd >= 0 ? model_find(&context, fd) : NULL;
	struct ring *ring = ring_find(async, description);

	if (ring || !is_ring(description))
		return ring;
	ring = ring_new(async, description);

	const char *info = read_fdinfo(&contents, task, fd);
	const char *poller = info ? proc_field(info, "SqThread") : NULL;

	if (poller && *poller != '-') {
		ring->params.flags = IORING_SETUP_SQPOLL;
		queue_report_loss(&ring->queue, task, LOSS_POLLED, NONE);
	} else if (info) {
		earlier_slots_read(ring, task, info);
		/* Now, because a program that only waits for them submits nothing more. */
		if (has_earlier_requests(ring, task, fd, info))
			queue_report_loss(&ring->queue, task, LOSS_EARLIER, NONE);
	}
	return ring;
}

int rings_discover(struct async *async, struct task *task)
{
	AUTO_FREE int *fds = NULL;
	char name[32];
	size_t rings = 0;
	int last = NONE;

	snprintf(name, sizeof(name), "/proc/%d/fd", task->tid);

	size_t count = proc_list(name, &fds);

	for (size_t i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "fd/%d", fds[i]);

		AUTO_TEXT struct text *link = proc_link(task->tid, name);

		if (link && strcmp(link->data, RING_NAME) == 0 &&
		    ring_discover(async, task, fds[i])) {
			last = fds[i];
			rings++;
		}
	}
	return rings == 1 ? last : NONE;
}

static bool is_zero(const char *bytes, size_t size)
{
	return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* An array of only zeros cannot be told from none. */
static bool has_array(const struct io_uring_params *params, const struct buffer *memory,
		      size_t cqe_size)
{
	size_t start = ring_array_offset(params, cqe_size);
	size_t size = params->sq_entries * sizeof(uint32_t);
	uint32_t index;

	if (start + size > memory->size || is_zero(memory->data + start, size))
		return false;
	for (size_t at = start; at < start + size; at += sizeof(index)) {
		memcpy(&index, memory->data + at, sizeof(index));
		if (index >= params->sq_entries)
			return false;
	}
	return is_zero(memory->data + start + size, memory->size - start - size);
}

static bool has_large_cqes(const struct io_uring_params *params, const struct buffer *memory,
			   uint32_t posted)
{
	const size_t small = sizeof(struct io_uring_cqe);
	const char *cqes = memory->data + params->cq_off.cqes;
	size_t half = params->cq_entries * small;

	if (params->cq_off.cqes + 2 * half > memory->size || has_array(params, memory, small))
		return false;
	if (!is_zero(cqes + half, memory->size - params->cq_off.cqes - half) ||
	    memory->size - params->cq_off.cqes - half >= (size_t)getpagesize() + half / 4)
		return true;
	/* The second half of a large entry is nearly always zero. */
	for (size_t i = 1; i < params->cq_entries; i += 2)
		if (!is_zero(cqes + i * small, small))
			return false;
	return posted > 1 && !is_zero(cqes + 2 * small, half - 2 * small);
}

/* The index of the entry that the kernel will take next, or NONE if it does not say. */
static long next_index(const char *info)
{
	const char *line = info ? proc_field(info, "SQEs") : NULL;
	char *rest;

	line = line ? strchr(line, '\n') : NULL;
	if (!line)
		return NONE;

	long index = strtol(line, &rest, 10);

	return has_prefix(rest, ": opcode") ? index : NONE;
}

/* Settles whether there is an index array. False if the kernel contradicts both answers. */
static bool infer_array(struct io_uring_params *params, const struct buffer *memory,
			size_t cqe_size, uint32_t head, long next)
{
	uint32_t start = ring_array_offset(params, cqe_size);
	uint32_t place = head & (params->sq_entries - 1);
	uint32_t index = UINT32_MAX;

	if (start + params->sq_entries * sizeof(index) <= memory->size)
		memcpy(&index, memory->data + start + place * sizeof(index), sizeof(index));
	if (!has_array(params, memory, cqe_size) && (next == NONE || next == place)) {
		params->flags |= SETUP_NO_SQARRAY;
		return true;
	}
	params->sq_off.array = start;
	return next == NONE || next == index;
}

static bool infer_flags(struct io_uring_params *params, struct ring_view *view, struct task *task,
			uint32_t posted)
{
	enum { MAX_RINGS_SIZE = 4 << 20 };
	AUTO_BUFFER struct buffer contents = {0};
	AUTO_BUFFER struct buffer memory = {0};
	struct ring_addresses mappings = ring_find_addresses(view->ring, task);
	const char *info = read_fdinfo(&contents, task, view->fd);
	size_t size = MIN(mappings.rings_size, (uint64_t)MAX_RINGS_SIZE);
	size_t cqe_size = sizeof(struct io_uring_cqe);

	if (size < params->cq_off.cqes + params->cq_entries * cqe_size ||
	    !ring_view_read(view, task, IORING_OFF_SQ_RING, 0, buffer_reserve(&memory, size), size))
		return false;
	memory.size = size;
	/* A small ring fits a page either way, but fdinfo shows the entries about to be taken. */
	if ((info && strstr(info, ", e0:")) ||
	    mappings.sqes_size > roundup(params->sq_entries * sizeof(struct io_uring_sqe),
					 (size_t)getpagesize()))
		params->flags |= SETUP_SQE128;
	if ((info && strstr(info, ", extra1:")) || has_large_cqes(params, &memory, posted)) {
		params->flags |= SETUP_CQE32;
		cqe_size *= 2;
	}
	return infer_array(params, &memory, cqe_size, view->ring->sq_seen, next_index(info));
}

bool ring_infer_layout(struct ring_view *view, struct task *task)
{
	struct ring *ring = view->ring;
	struct io_uring_params params = {0};

	if (!ask_offsets(&params) ||
	    !read_word(view, task, params.sq_off.ring_entries, &params.sq_entries) ||
	    !read_word(view, task, params.cq_off.ring_entries, &params.cq_entries) ||
	    !read_word(view, task, params.sq_off.head, &ring->sq_seen) ||
	    !read_word(view, task, params.cq_off.tail, &ring->cq_seen) ||
	    !ring_set_params(ring, &params))
		return false;
	if (!infer_flags(&params, view, task, ring->cq_seen)) {
		ring->params.sq_entries = 0;
		return false;
	}
	if (ring->sq_seen != ring->cq_seen) {
		queue_report_loss(&ring->queue, task, LOSS_EARLIER, NONE);
		/* Earlier requests may well have the key 0: many programs never set user_data. */
		queue_mark_ambiguous(&ring->queue, (struct request_key){0}, INT64_MAX);
	}
	return ring_set_params(ring, &params);
}
