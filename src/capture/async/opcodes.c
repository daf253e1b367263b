#include "capture/async/opcodes.h"

/* Where an argument's value is in the entry. */
enum field {
	ZERO,
	FD,	/* a slot with IOSQE_FIXED_FILE */
	NUMBER, /* the same field, where it is never a slot */
	FD_IN,	/* a slot with SPLICE_F_FD_IN_FIXED */
	ADDR,
	ADDR3,
	OFF,
	OFF_INT,
	LEN,
	LEN_INT,
	ADDR_OR_LEN,
	ADDR_LEN,
	FLAGS,
	SPLICE_FLAGS,
	OPCODE,
	/* splice takes pointers to these; the entry holds the values. */
	OFF_IN_POINTER,
	OFF_OUT_POINTER,
};

enum { DIRECT = 1 << 0, READS = 1 << 1, WRITES = 1 << 2, VECTORED = 1 << 3, ZERO_COPY = 1 << 4 };

struct opcode_layout {
	enum call_id id;
	uint8_t fields[CALL_MAX_ARGS];
	uint8_t traits;
};

#define TRANSFER(traits)                                                                           \
	{                                                                                          \
		CALL_read, {FD}, traits                                                            \
	}
#define ON_FD                                                                                      \
	{                                                                                          \
		CALL_io_request, {OPCODE, FD, ADDR, LEN, OFF}, 0                                   \
	}

static const struct opcode_layout forms[] = {
	[IORING_OP_READ] = TRANSFER(READS),
	[IORING_OP_READ_FIXED] = TRANSFER(READS),
	[OPCODE_READ_MULTISHOT] = TRANSFER(READS),
	[IORING_OP_READV] = TRANSFER(READS | VECTORED),
	[OPCODE_READV_FIXED] = TRANSFER(READS | VECTORED),
	[IORING_OP_WRITE] = TRANSFER(WRITES),
	[IORING_OP_WRITE_FIXED] = TRANSFER(WRITES),
	[IORING_OP_WRITEV] = TRANSFER(WRITES | VECTORED),
	[OPCODE_WRITEV_FIXED] = TRANSFER(WRITES | VECTORED),
	[IORING_OP_SPLICE] = {CALL_splice,
			      {FD_IN, OFF_IN_POINTER, FD, OFF_OUT_POINTER, LEN, SPLICE_FLAGS},
			      0},
	[IORING_OP_TEE] = {CALL_tee, {FD_IN, FD, LEN, SPLICE_FLAGS}, 0},
	[IORING_OP_FSYNC] = {CALL_fsync, {FD}, 0},
	[IORING_OP_SYNC_FILE_RANGE] = {CALL_sync_file_range, {FD, OFF, LEN, FLAGS}, 0},
	[IORING_OP_FALLOCATE] = {CALL_fallocate, {FD, LEN, OFF, ADDR}, 0},
	[IORING_OP_FADVISE] = {CALL_fadvise64, {FD, OFF, ADDR_OR_LEN, FLAGS}, 0},
	[OPCODE_FTRUNCATE] = {CALL_ftruncate, {FD, OFF}, 0},

	[IORING_OP_OPENAT] = {CALL_openat, {NUMBER, ADDR, FLAGS, LEN}, DIRECT},
	[IORING_OP_OPENAT2] = {CALL_openat2, {NUMBER, ADDR, OFF, LEN}, DIRECT},
	[IORING_OP_CLOSE] = {CALL_close, {FD}, 0},
	[OPCODE_PIPE] = {CALL_pipe2, {ADDR, FLAGS}, 0},
	[IORING_OP_STATX] = {CALL_statx, {NUMBER, ADDR, FLAGS, LEN, OFF}, 0},
	[IORING_OP_RENAMEAT] = {CALL_renameat2, {NUMBER, ADDR, LEN_INT, OFF, FLAGS}, 0},
	[IORING_OP_UNLINKAT] = {CALL_unlinkat, {NUMBER, ADDR, FLAGS}, 0},
	[OPCODE_MKDIRAT] = {CALL_mkdirat, {NUMBER, ADDR, LEN}, 0},
	[OPCODE_SYMLINKAT] = {CALL_symlinkat, {ADDR, NUMBER, OFF}, 0},
	[OPCODE_LINKAT] = {CALL_linkat, {NUMBER, ADDR, LEN_INT, OFF, FLAGS}, 0},
	[OPCODE_FSETXATTR] = {CALL_fsetxattr, {FD, ADDR, OFF, LEN, FLAGS}, 0},
	[OPCODE_SETXATTR] = {CALL_setxattr, {ADDR3, ADDR, OFF, LEN, FLAGS}, 0},
	[OPCODE_FGETXATTR] = {CALL_fgetxattr, {FD, ADDR, OFF, LEN}, 0},
	[OPCODE_GETXATTR] = {CALL_getxattr, {ADDR3, ADDR, OFF, LEN}, 0},

	[OPCODE_SOCKET] = {CALL_socket, {NUMBER, OFF_INT, LEN}, DIRECT},
	[OPCODE_BIND] = {CALL_bind, {FD, ADDR, OFF_INT}, 0},
	[OPCODE_LISTEN] = {CALL_listen, {FD, LEN_INT}, 0},
	[IORING_OP_ACCEPT] = {CALL_accept4, {FD, ADDR, OFF, FLAGS}, DIRECT},
	[IORING_OP_CONNECT] = {CALL_connect, {FD, ADDR, OFF_INT}, 0},
	[IORING_OP_SHUTDOWN] = {CALL_shutdown, {FD, LEN}, 0},
	[IORING_OP_SEND] = {CALL_sendto, {FD, ADDR, LEN, FLAGS, OFF, ADDR_LEN}, 0},
	[OPCODE_SEND_ZC] = {CALL_sendto, {FD, ADDR, LEN, FLAGS, OFF, ADDR_LEN}, ZERO_COPY},
	[IORING_OP_SENDMSG] = {CALL_sendmsg, {FD, ADDR, FLAGS}, 0},
	[OPCODE_SENDMSG_ZC] = {CALL_sendmsg, {FD, ADDR, FLAGS}, ZERO_COPY},
	[IORING_OP_RECV] = {CALL_recvfrom, {FD, ADDR, LEN, FLAGS}, 0},
	[IORING_OP_RECVMSG] = {CALL_recvmsg, {FD, ADDR, FLAGS}, 0},
	[IORING_OP_EPOLL_CTL] = {CALL_epoll_ctl, {NUMBER, LEN, OFF_INT, ADDR}, 0},

	[IORING_OP_POLL_ADD] = ON_FD,
	[OPCODE_MSG_RING] = ON_FD,
	[OPCODE_URING_CMD] = ON_FD,
	[OPCODE_URING_CMD128] = ON_FD,
	[OPCODE_FIXED_FD_INSTALL] = ON_FD,
	[OPCODE_RECV_ZC] = ON_FD,
	[OPCODE_EPOLL_WAIT] = ON_FD,
};

static struct opcode_layout form_of(const struct io_uring_sqe *sqe)
{
	struct opcode_layout form =
		sqe->opcode < ARRAY_SIZE(forms) ? forms[sqe->opcode] : (struct opcode_layout){0};

	/* Other opcodes may keep anything where the fd would be. */
	if (!form.fields[0] || (form.id == CALL_pipe2 && sqe->file_index))
		return (struct opcode_layout){CALL_io_request, {OPCODE, ZERO, ADDR, LEN, OFF}, 0};
	if (form.id == CALL_sendto && sqe->ioprio & SEND_VECTORIZED)
		return (struct opcode_layout){CALL_writev, {FD, ADDR, LEN}, form.traits};
	if (form.id == CALL_fsync && sqe->fsync_flags & IORING_FSYNC_DATASYNC)
		form.id = CALL_fdatasync;
	if (form.id == CALL_renameat2 && !sqe->rename_flags)
		form.id = CALL_renameat;
	return form;
}

static uint64_t value_of(const struct io_uring_sqe *sqe, enum field field)
{
	const uint64_t values[] = {
		[FD] = (uint64_t)sqe->fd,
		[NUMBER] = (uint64_t)sqe->fd,
		[FD_IN] = (uint64_t)sqe->splice_fd_in,
		[ADDR] = sqe->addr,
		[ADDR3] = sqe_addr3(sqe),
		[OFF] = sqe->off,
		[OFF_INT] = (uint64_t)(int32_t)sqe->off,
		[LEN] = sqe->len,
		[LEN_INT] = (uint64_t)(int32_t)sqe->len,
		[ADDR_OR_LEN] = sqe->addr ? sqe->addr : sqe->len,
		[ADDR_LEN] = (uint16_t)sqe->file_index /* the same bytes */,
		[FLAGS] = sqe->open_flags,
		[SPLICE_FLAGS] = sqe->splice_flags & ~SPLICE_F_FD_IN_FIXED,
		[OPCODE] = sqe->opcode,
		[OFF_IN_POINTER] = sqe->splice_off_in == UINT64_MAX ? 0 : OFF_IN_POINTER,
		[OFF_OUT_POINTER] = sqe->off == UINT64_MAX ? 0 : OFF_OUT_POINTER,
	};

	return values[field];
}

/* The slot that a field names in place of an fd, or NONE. */
static int slot_in(const struct io_uring_sqe *sqe, enum field field)
{
	if (field == FD && sqe->opcode == IORING_OP_CLOSE && sqe->file_index)
		return (int)((sqe->file_index - 1) & INT32_MAX);
	if (field == FD && sqe->flags & IOSQE_FIXED_FILE)
		return MAX(sqe->fd, NONE);
	if (field == FD_IN && sqe->splice_flags & SPLICE_F_FD_IN_FIXED)
		return MAX(sqe->splice_fd_in, NONE);
	return NONE;
}

struct splice_memory {
	struct memory memory;
	const struct io_uring_sqe *sqe;
};

static size_t read_splice_offset(struct memory *memory, uint64_t address, void *into, size_t size)
{
	const struct io_uring_sqe *sqe = container_of(memory, struct splice_memory, memory)->sqe;

	size = MIN(size, sizeof(sqe->off));
	memcpy(into, address == OFF_IN_POINTER ? &sqe->splice_off_in : &sqe->off, size);
	return size;
}

static struct request *new_transfer(struct ring *ring, struct task *task,
				    const struct io_uring_sqe *sqe, unsigned traits)
{
	struct model_context context = task_context(task);
	int slot = slot_in(sqe, FD);
	const struct description *description = slot != NONE  ? slots_get(&ring->slots, slot)
						: sqe->fd < 0 ? NULL
							      : model_find(&context, sqe->fd);
	struct transfer transfer = {
		.writes = traits & WRITES,
		.vectored = traits & VECTORED,
		.fd = sqe->fd,
		.address = sqe->addr,
		.length = sqe->len,
		.offset = (int64_t)sqe->off,
		.flags = (uint32_t)sqe->rw_flags,
	};

	return request_new_transfer(task, ASYNC_IO_URING, &transfer, description);
}

static struct request *new_other(struct task *task, const struct io_uring_sqe *sqe,
				 const struct opcode_layout *form)
{
	struct request *request = request_new(task, form->id, ASYNC_IO_URING);
	struct call_event *event = &request->call->model.event;

	for (size_t i = 0; i < event->row->arg_count; i++)
		event->args[i].value = !form->fields[i] && event->row->args[i].kind == ARG_FD
					       ? UINT64_MAX
					       : value_of(sqe, form->fields[i]);
	return request;
}

/* Each buffer of a multishot recvmsg starts with a header, the name and the control data. */
static uint32_t message_overhead(struct task *task, const struct io_uring_sqe *sqe)
{
	enum { NAMELEN_WORD = 1, CONTROLLEN_WORD = 5 };
	size_t word = arch_word_size(task->raw.arch);
	uint32_t name = 0;
	uint32_t control = 0;

	if (sqe->opcode != IORING_OP_RECVMSG || !(sqe->ioprio & RECV_MULTISHOT) ||
	    !read_whole(task, sqe->addr + NAMELEN_WORD * word, &name, sizeof(name)) ||
	    !read_whole(task, sqe->addr + CONTROLLEN_WORD * word, &control, sizeof(control)))
		return 0;
	return RECVMSG_OUT_SIZE + name + control;
}

static bool is_multishot(const struct io_uring_sqe *sqe)
{
	switch (sqe->opcode) {
	case IORING_OP_POLL_ADD:
		return sqe->len & IORING_POLL_ADD_MULTI;
	case IORING_OP_ACCEPT:
		return sqe->ioprio & ACCEPT_MULTISHOT;
	case IORING_OP_RECV:
	case IORING_OP_RECVMSG:
		return sqe->ioprio & RECV_MULTISHOT;
	default:
		return sqe->opcode == OPCODE_READ_MULTISHOT || sqe->opcode == OPCODE_RECV_ZC;
	}
}

static void resolve(struct request *request, struct ring *ring, struct task *task,
		    const struct io_uring_sqe *sqe, const struct opcode_layout *form)
{
	struct splice_memory offsets = {{read_splice_offset}, sqe};

	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		if (slot_in(sqe, form->fields[i]) != NONE)
			request->call->model.event.args[i].value = UINT64_MAX;
	request_resolve(request, task,
			form->id == CALL_splice ? &offsets.memory : &task->view.memory);
	for (size_t i = 0; i < CALL_MAX_ARGS; i++) {
		int slot = slot_in(sqe, form->fields[i]);

		if (slot != NONE)
			request_use_slot(request, i, slot, slots_get(&ring->slots, slot));
	}
}

struct request *request_from_sqe(struct ring *ring, struct task *task,
				 const struct io_uring_sqe *sqe, bool linked)
{
	struct opcode_layout form = form_of(sqe);
	bool transfers = form.traits & (READS | WRITES);
	struct request *request = transfers ? new_transfer(ring, task, sqe, form.traits)
					    : new_other(task, sqe, &form);

	request->silent = sqe->flags & SQE_SKIP_SUCCESS;
	request->repeats = is_multishot(sqe);
	request->zero_copy = form.traits & ZERO_COPY;
	request->picks_buffer = sqe->flags & IOSQE_BUFFER_SELECT &&
				request->call->model.event.row->result == RET_BYTES;
	request->overhead = message_overhead(task, sqe);
	/* Requests linked to it may fill the buffer before it runs, or after. */
	if (linked || sqe->flags & IOSQE_IO_DRAIN)
		request->call->fetch.string_limit = 0;
	if (form.traits & DIRECT && sqe->file_index) {
		request->slots = &ring->slots;
		if (sqe->file_index != FILE_INDEX_ALLOC)
			request->slot = (int)((sqe->file_index - 1) & INT32_MAX);
	}
	resolve(request, ring, task, sqe, &form);
	request_begin(request, task);
	if (transfers)
		request_check_append(request, (uint32_t)sqe->rw_flags);
	return request;
}
