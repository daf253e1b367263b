/* The kernel's io_uring interface. */
#pragma once

#include <linux/io_uring.h>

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
