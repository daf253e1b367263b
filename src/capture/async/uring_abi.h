/* The kernel's io_uring interface. */
#pragma once

#include <linux/io_uring.h>
#include <stdint.h>
#include <string.h>

/* What Linux added after 5.10, under names that newer headers leave free. */
enum {
	SETUP_SQE128 = 1 << 10,
	SETUP_CQE32 = 1 << 11,
	SETUP_NO_MMAP = 1 << 14,
	SETUP_REGISTERED_FD_ONLY = 1 << 15,
	SETUP_NO_SQARRAY = 1 << 16,
	SETUP_CQE_MIXED = 1 << 18,
	SETUP_SQE_MIXED = 1 << 19,
	SETUP_SQ_REWIND = 1 << 20,
	SETUP_KNOWN = (1 << 21) - 1,

	ENTER_REGISTERED_RING = 1 << 4,
	SQE_SKIP_SUCCESS = 1 << 6,

	CQE_NOTIF = 1 << 3,
	CQE_SKIP = 1 << 5,
	CQE_32 = 1 << 15,

	ACCEPT_MULTISHOT = 1 << 0,
	RECV_MULTISHOT = 1 << 1,
	SEND_VECTORIZED = 1 << 5,
	RECVMSG_OUT_SIZE = 16, /* of struct io_uring_recvmsg_out */

	RING_MESSAGE_DATA = 0,
	RING_MESSAGE_SEND_FD = 1,

	REGISTER_RING_FDS = 20,
	UNREGISTER_RING_FDS = 21,
	REGISTER_SEND_MSG_RING = 31,
	REGISTER_RESIZE_RINGS = 33,

	OPCODE_MKDIRAT = 37,
	OPCODE_SYMLINKAT = 38,
	OPCODE_LINKAT = 39,
	OPCODE_MSG_RING = 40,
	OPCODE_FSETXATTR = 41,
	OPCODE_SETXATTR = 42,
	OPCODE_FGETXATTR = 43,
	OPCODE_GETXATTR = 44,
	OPCODE_SOCKET = 45,
	OPCODE_URING_CMD = 46,
	OPCODE_SEND_ZC = 47,
	OPCODE_SENDMSG_ZC = 48,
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
#define FILE_INDEX_ALLOC (~0U)

/* Older headers have padding there. */
static inline uint64_t sqe_addr3(const struct io_uring_sqe *sqe)
{
	uint64_t value;

	memcpy(&value, (const char *)sqe + 48, sizeof(value));
	return value;
}
