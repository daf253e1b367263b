/* One call of a plan, in this machine's terms. */
#pragma once

#include <stdatomic.h>

#include "base/kernel.h"
#include "event/call.h"

enum action {
	ACT_NONE,
	ACT_OPEN,
	ACT_CLOSE,
	ACT_READ,
	ACT_WRITE,
	ACT_COPY,
	ACT_CLONE,
	ACT_SEEK,
	ACT_FSYNC,
	ACT_FDATASYNC,
	ACT_SYNC_RANGE,
	ACT_SYNCFS,
	ACT_TRUNCATE,
	ACT_ALLOCATE,
	ACT_ADVISE,
	ACT_READAHEAD,
	ACT_MAP,
	ACT_SET_FLAGS,
	ACT_FLOCK,
	ACT_LOCK,
	ACT_STAT,
	ACT_STATFS,
	ACT_ACCESS,
	ACT_LIST,
	ACT_READLINK,
	ACT_MKDIR,
	ACT_MKNOD,
	ACT_SYMLINK,
	ACT_LINK,
	ACT_RENAME,
	ACT_UNLINK,
	ACT_CHMOD,
	ACT_CHOWN,
	ACT_TOUCH,
	ACT_GET_XATTR,
	ACT_SET_XATTR,
	ACT_REMOVE_XATTR,
	ACT_LIST_XATTRS,
};

/* Why a recorded call is not made. */
enum skip {
	SKIP_NONE,
	SKIP_SOCKETS,
	SKIP_PIPES,
	SKIP_TERMINALS,
	SKIP_DEVICES,
	SKIP_PROC,
	SKIP_NO_IO,
	SKIP_UNSAFE,
	SKIP_FAILED,
	SKIP_CONTENDED,
	SKIP_UNKNOWN,
	SKIP_NOT_OPEN,
	SKIP_COUNT,
};

enum step_trait {
	STEP_SOURCE_FD = 1 << 0, /* `source` is a handle, not a name */
	STEP_TARGET_FD = 1 << 1,
	STEP_SOURCE_AT = 1 << 2, /* at `offset`, not at the file's own */
	STEP_TARGET_AT = 1 << 3,
	STEP_VECTOR = 1 << 4,
	STEP_IMPLIED = 1 << 5, /* no recorded call: it opens or seeks where the trace has a hole */
	STEP_IO_URING = 1 << 6,
	STEP_AIO = 1 << 7,
	STEP_ASYNC = STEP_IO_URING | STEP_AIO,
};

/*
 * The latest steps that used one object. A phase is a series of uses of one kind; each
 * waits for the phase before it. Zero-initialise; schedule.c maintains it.
 */
struct order {
	struct order_user *users; /* the previous phase's, then the current one's */
	uint16_t previous;
	uint16_t count;
	uint8_t use;
};

/* An open file description. */
struct handle {
	struct name *name;
	struct node *node;
	struct order order;
	int64_t position; /* while planning */
	bool appends;
	atomic_uint uses; /* steps still to come; the last one closes the fd */
	int fd;
};

union step_operand {
	struct name *name;
	struct handle *handle;
};

/* There may be millions: keep it small. */
struct replay_step {
	int64_t ts;
	union step_operand source, target;
	union {
		struct {
			int64_t offset;
			int64_t size;
			union {
				int64_t target_offset;
				uint32_t mode;
				const struct text *text; /* a link's target, an attribute's name */
				struct {
					int16_t type, whence;
				} lock;
			};
		};
		struct node *moved[2]; /* by a rename: to the target, and to the source */
	};
	uint32_t flags;
	int32_t expected;    /* -errno, the bytes of a transfer, or 0 */
	uint32_t next;	     /* in its lane */
	uint32_t first_wait; /* its waits end where the next step's begin */
	uint16_t lane;
	uint16_t depth;
	uint16_t call; /* enum call_id */
	uint8_t action;
	uint8_t traits;
};

static inline bool step_is_transfer(const struct replay_step *step)
{
	return step->action == ACT_READ || step->action == ACT_WRITE || step->action == ACT_COPY;
}
