/*
 * An io_uring instance, and how its memory is read. A ring belongs to no process: each
 * address space that uses it has a view, which says where the ring is mapped there.
 * Nothing here keeps a ring alive in the kernel.
 */
#pragma once

#include "capture/async/async.h"
#include "capture/async/uring_abi.h"

struct ring {
	struct request_queue queue;
	struct io_uring_params params;	 /* without `sq_entries` until the layout is known */
	struct description *description; /* NULL if it never had an fd */
	struct fd_table slots;
	unsigned references; /* views, registrations, and calls in flight */
	unsigned views;	     /* how many of the references are views */
	unsigned submitters; /* calls in flight that may take entries */
	uint32_t sq_seen, cq_seen;
	uint64_t last_chain;
	struct ring *prev, *next;
};

struct ring_view {
	struct ring *ring;
	uint64_t rings, sqes; /* where they are mapped; 0 if they are read through `fd` */
	int fd;		      /* that the ring was last used by, or NONE */
	pid_t user;	      /* the task that last used it */
	uint64_t fd_changes;  /* of the fd table, when the ring was last read */
	struct ring_view *prev, *next;
};

struct ring_state {
	uint32_t sq_head, sq_tail, cq_head, cq_tail;
};

static inline size_t ring_sqe_size(const struct ring *ring)
{
	return sizeof(struct io_uring_sqe) << !!(ring->params.flags & SETUP_SQE128);
}

static inline size_t ring_cqe_size(const struct ring *ring)
{
	return sizeof(struct io_uring_cqe) << !!(ring->params.flags & SETUP_CQE32);
}

bool is_ring(const struct description *description);
struct ring *ring_new(struct async *async, struct description *description) NEVER_NULL;
/* The known ring behind an fd's description, or NULL. */
struct ring *ring_find(const struct async *async, const struct description *description);
/* Takes the kernel's answer to a setup or a resize, unless it makes no sense. */
bool ring_set_params(struct ring *ring, const struct io_uring_params *params);
/* Where the index array would be, after completion entries of this size. */
uint32_t ring_array_offset(const struct io_uring_params *params, size_t cqe_size);
/* Frees the rings that nothing refers to any more. */
void rings_sweep(struct async *async);
void ring_free(struct async *async, struct ring *ring);

struct ring_addresses {
	uint64_t rings, rings_size, sqes, sqes_size;
};

struct ring_addresses ring_find_addresses(const struct ring *ring, const struct task *task);
/* The task's view on the ring, made if there is none. */
struct ring_view *ring_view_get(struct ring *ring, struct task *task, int fd);
/* With the last view, the requests in flight are given up. */
void ring_view_close(struct async_space *space, struct ring_view *view);
/* `region` is IORING_OFF_SQ_RING or IORING_OFF_SQES. */
bool ring_view_read(const struct ring_view *view, struct task *task, uint64_t region, size_t offset,
		    void *into, size_t size);
/* False if the ring cannot be seen through the view any more. */
bool ring_view_read_state(struct ring_view *view, struct task *task, struct ring_state *state);
