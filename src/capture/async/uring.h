/*
 * io_uring. A ring belongs to no process: each address space that uses it has a
 * window on it. Nothing here keeps a ring alive in the kernel.
 */
#pragma once

#include <linux/io_uring.h>

#include "capture/async/async.h"

#define RING_NAME "anon_inode:[io_uring]"

/* What Linux added after 6.1, under names that newer headers leave free. */
enum {
	SETUP_NO_MMAP = 1 << 14,
	SETUP_REGISTERED_FD_ONLY = 1 << 15,
	SETUP_NO_SQARRAY = 1 << 16,
	SETUP_CQE_MIXED = 1 << 18,
	SETUP_SQE_MIXED = 1 << 19,
	SETUP_SQ_REWIND = 1 << 20,
	SETUP_KNOWN = (1 << 21) - 1,

	CQE_SKIP = 1 << 5,
	CQE_32 = 1 << 15,

	SEND_VECTORIZED = 1 << 5,

	REGISTER_SEND_MSG_RING = 31,
	REGISTER_RESIZE_RINGS = 33,

	OPCODE_READ_MULTISHOT = 49,
	OPCODE_FIXED_FD_INSTALL = 54,
	OPCODE_FTRUNCATE = 55,
	OPCODE_BIND = 56,
	OPCODE_LISTEN = 57,
	OPCODE_RECV_ZC = 58,
	OPCODE_EPOLL_WAIT = 59,
	OPCODE_READV_FIXED = 60,
	OPCODE_WRITEV_FIXED = 61,
	OPCODE_PIPE = 62,
	OPCODE_NOP128 = 63,
	OPCODE_URING_CMD128 = 64,
};

#define REGISTER_USE_REGISTERED_RING (1U << 31)

struct ring {
	struct queue queue;
	struct io_uring_params params;	 /* without `sq_entries` until the layout is known */
	struct description *description; /* NULL if it never had an fd */
	struct fd_table slots;
	unsigned holders;    /* windows, registrations, and calls in flight */
	unsigned windows;    /* of those */
	unsigned submitters; /* calls in flight that may take entries */
	uint32_t sq_seen, cq_seen;
	uint64_t last_chain;
	struct ring *prev, *next;
};

struct window {
	struct ring *ring;
	uint64_t rings, sqes; /* where they are mapped; 0 if they are read through `fd` */
	int fd;		      /* that the ring was last used by, or NONE */
	pid_t user;	      /* who did that */
	uint64_t fd_changes;  /* of the fd table, at the last look */
	struct window *prev, *next;
};

struct ring_state {
	uint32_t sq_head, sq_tail, cq_head, cq_tail;
};

static inline size_t ring_sqe_size(const struct ring *ring)
{
	return sizeof(struct io_uring_sqe) << !!(ring->params.flags & IORING_SETUP_SQE128);
}

static inline size_t ring_cqe_size(const struct ring *ring)
{
	return sizeof(struct io_uring_cqe) << !!(ring->params.flags & IORING_SETUP_CQE32);
}

/* ring.c */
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

struct ring_places {
	uint64_t rings, rings_size, sqes, sqes_size;
};

struct ring_places ring_mappings(const struct ring *ring, const struct task *task);
/* The task's window on the ring, made if there is none. */
struct window *window_get(struct ring *ring, struct task *task, int fd);
/* With the last window, the requests in flight are given up. */
void window_close(struct async_space *space, struct window *window);
/* `region` is IORING_OFF_SQ_RING or IORING_OFF_SQES. */
bool window_read(const struct window *window, struct task *task, uint64_t region, size_t offset,
		 void *into, size_t size);
/* False if the ring cannot be seen through the window any more. */
bool window_look(struct window *window, struct task *task, struct ring_state *state);

/* discover.c: rings whose setup was not seen. */
bool is_ring(const struct description *description);
struct ring *ring_discover(struct async *async, struct task *task, int fd);
/* The fd of the process's only ring, or NONE. Makes each of its rings known. */
int rings_discover(struct async *async, struct task *task);
bool ring_infer_layout(struct window *window, struct task *task);

/* opcodes.c: the request that an entry stands for, begun. */
struct request *request_from_sqe(struct ring *ring, struct task *task,
				 const struct io_uring_sqe *sqe, bool linked);

/* register.c: at the entry of io_uring_register, and after its success. */
void ring_registering(struct task *task, const struct call_event *call);
void ring_registered(struct ring *ring, struct task *task, const struct call_event *call,
		     int64_t result);
/* Follows what an entry does to tables of direct descriptors, and to other rings. */
void ring_entry_effects(struct ring *ring, struct task *task, const struct io_uring_sqe *sqe,
			struct request *request);
void ring_register_index(struct task *task, uint64_t index, struct ring *ring);

/* uring.c. Pairs the new completions. False as for window_look(). */
bool window_harvest(struct window *window, struct task *task, bool prompt,
		    struct ring_state *state);
void uring_entered(struct task *task, struct open_call *call);
void uring_returning(struct task *task, struct open_call *call, int64_t result);
/* The task is no longer inside the ring call that it entered. */
void uring_leave(struct task *task);
