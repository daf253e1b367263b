#include "capture/stops/shield_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <termios.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/kernel.h"
#include "capture/core/calls.h"
#include "event/layout.h"
#include "tracee/fd_facts.h"
#include "tracee/memory.h"
#include "tracee/proc.h"

enum {
	MEMORY_MAJOR = 1,
	I386_IPC = 117,
	IPC_SEMOP = 1, /* operations of i386's ipc(2), whose upper half is a version */
	IPC_SEMTIMEDOP = 4,
	URING_EXT_ARG = 1 << 3,
	URING_ABS_TIMER = 1 << 5,
	URING_REGISTERED_RING = 1 << 4,
	URING_EXT_ARG_REG = 1 << 6,
};

#define PTY_MASTER makedev(5, 2)

static int64_t to_timeout(int64_t seconds, int64_t nanoseconds)
{
	return seconds < 0 || seconds > INT32_MAX ? NONE : seconds * SECOND + nanoseconds % SECOND;
}

static int64_t timespec_at(const struct task *task, uint64_t address, size_t width)
{
	if (!address)
		return NONE;
	return to_timeout(sign_extend(memory_read_word(task->tid, address, width), width),
			  (uint32_t)memory_read_word(task->tid, address + width, width));
}

/*
 * A copy of a socket or terminal. -1 for any other kind, since closing our copy could call a
 * file system that a tracee serves. A pty's master would answer with its slave's settings.
 */
static int borrow(struct task *task, int fd, enum file_kind kind)
{
	struct fd_facts facts;

	if (!fd_facts_read(&facts, &task->tracer->mounts, task->tid, fd))
		return -1;

	bool fits = facts.file->kind == kind && facts.file->rdev != PTY_MASTER;

	file_unref(facts.file);
	return fits ? proc_borrow_fd(task->process->pid, fd) : -1;
}

/* NONE if it has none. */
static int64_t socket_timeout(int socket_fd, int option)
{
	struct timeval time;
	socklen_t size = sizeof(time);

	if (getsockopt(socket_fd, SOL_SOCKET, option, &time, &size) < 0 ||
	    (!time.tv_sec && !time.tv_usec))
		return NONE;
	return to_timeout(time.tv_sec, time.tv_usec * MICROSECOND);
}

static int64_t timeout_behind(struct task *task, int fd, int option)
{
	AUTO_CLOSE int socket_fd = borrow(task, fd, KIND_SOCKET);

	return socket_fd < 0 ? NONE : socket_timeout(socket_fd, option);
}

/* struct io_uring_reg_wait: a timespec, and at byte 20 flags, whose first says that it counts. */
static int64_t registered_timeout(const struct task *task, const struct raw_call *call)
{
	const struct description *ring = call->args[3] & URING_REGISTERED_RING
						 ? NULL
						 : files_get(&task->files, (int)call->args[0]);
	uint64_t wait = ring && ring->wait_region ? ring->wait_region + call->args[4] : 0;

	return wait && memory_read_word(task->tid, wait + 20, 4) & 1
		       ? timespec_at(task, wait, sizeof(int64_t))
		       : NONE;
}

/* struct io_uring_getevents_arg has the pointer to the timeout at byte 16. */
static int64_t ring_timeout(const struct task *task, const struct raw_call *call)
{
	if ((call->args[3] & (URING_EXT_ARG | URING_ABS_TIMER)) != URING_EXT_ARG)
		return NONE;
	if (call->args[3] & URING_EXT_ARG_REG)
		return registered_timeout(task, call);
	return timespec_at(task, memory_read_word(task->tid, call->args[4] + 16, 8),
			   sizeof(int64_t));
}

/* The argument named `timeout` is in milliseconds, or points to a timespec. */
static int64_t timeout_argument(const struct task *task, const struct call *row,
				const struct raw_call *call)
{
	int index = call_arg_index(row, "timeout");

	if (index < 0)
		return NONE;

	uint64_t value = call->args[index];

	if (row->args[index].kind == ARG_INT)
		return (int)value < 0 ? NONE : (int)value * MILLISECOND;
	return timespec_at(task, value,
			   row->args[index].detail == LAYOUT_timespec64
				   ? sizeof(int64_t)
				   : arch_word_size(call->arch));
}

static int64_t result_at_timeout(const struct call *row)
{
	switch (row->action) {
	case DOES_WAIT_FOR_EVENTS:
		return 0;
	case DOES_ENTER_RING:
		return -ETIME;
	case DOES_CONNECT:
		return -EINPROGRESS;
	default:
		return -EAGAIN;
	}
}

/* The direct call that an i386 socketcall stands for; any other call as it is. */
static const struct call *unpack(struct task *task, struct raw_call *call)
{
	const struct call *row = call_by_number(call->arch, call->number);
	struct call_event event;

	if (!row || row->id != CALL_socketcall)
		return row;
	if (!fetch_identify(&event, call->arch, call->number, call->args, &task->view.memory))
		return NULL;
	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		call->args[i] = i < event.row->arg_count ? (uint32_t)event.args[i].value : 0;
	if (event.row->id == CALL_send || event.row->id == CALL_recv)
		return call_by_id(event.row->id == CALL_send ? CALL_sendto : CALL_recvfrom);
	return event.row;
}

static bool ipc_terms(struct task *task, const struct raw_call *call, struct wait_terms *terms)
{
	uint16_t operation = (uint16_t)call->args[0];
	uint64_t timeout = operation == IPC_SEMTIMEDOP ? call->args[5] : 0;

	*terms = (struct wait_terms){timespec_at(task, timeout, sizeof(int32_t)), -EAGAIN};
	return operation == IPC_SEMOP || operation == IPC_SEMTIMEDOP;
}

/* A copy waits for whichever of its two ends is a socket. */
static int64_t copy_timeout(struct task *task, const struct call *row, const struct raw_call *call)
{
	int64_t timeout = NONE;

	for (size_t i = 0; i < row->arg_count && timeout == NONE; i++)
		if (row->args[i].kind == ARG_FD)
			timeout = timeout_behind(task, (int)call->args[i],
						 row->args[i].role == ROLE_SOURCE ? SO_RCVTIMEO
										  : SO_SNDTIMEO);
	return timeout;
}

static int64_t terminal_timeout(struct task *task, int fd)
{
	const struct description *known = task->call ? task->call->model.held[0] : NULL;

	if (known && known->file->kind != KIND_TTY)
		return NONE;

	AUTO_CLOSE int terminal = borrow(task, fd, KIND_TTY);
	struct termios settings;

	if (terminal < 0 || tcgetattr(terminal, &settings) < 0 || settings.c_lflag & ICANON ||
	    settings.c_cc[VMIN] || !settings.c_cc[VTIME])
		return NONE;
	return settings.c_cc[VTIME] * (SECOND / 10);
}

/* The other waits that restart, such as poll and select, keep the remaining time themselves. */
bool restart_terms_of(struct task *task, const struct raw_call *call, struct wait_terms *terms)
{
	const struct call *row = call_by_number(call->arch, call->number);

	*terms = (struct wait_terms){NONE, 0};
	if (row && row->action == DOES_WAIT_FOR_EVENTS && row->classes & CLASS_ASYNC)
		terms->timeout = timeout_argument(task, row, call);
	else if (row && row->action == DOES_READ)
		terms->timeout = terminal_timeout(task, (int)call->args[0]);
	return terms->timeout != NONE;
}

bool wait_terms_of(struct task *task, const struct raw_call *call, struct wait_terms *terms)
{
	struct raw_call direct = *call;
	const struct call *row = unpack(task, &direct);

	if (call->arch == ARCH_I386 && call->number == I386_IPC)
		return ipc_terms(task, call, terms);
	if (!row)
		return false;
	terms->timeout_result = result_at_timeout(row);
	if (row->properties & PROPERTY_NO_RESTART) {
		terms->timeout = row->action == DOES_ENTER_RING
					 ? ring_timeout(task, &direct)
					 : timeout_argument(task, row, &direct);
		return true;
	}
	if (row->action == DOES_COPY) {
		terms->timeout = copy_timeout(task, row, &direct);
		return terms->timeout != NONE;
	}
	if (!(row->properties & (PROPERTY_RECEIVE_TIMEOUT | PROPERTY_SEND_TIMEOUT)))
		return false;
	terms->timeout =
		timeout_behind(task, (int)direct.args[0],
			       row->properties & PROPERTY_SEND_TIMEOUT ? SO_SNDTIMEO : SO_RCVTIMEO);
	/* Without a timeout the kernel restarts the call, so this EINTR came from the file itself.
	 */
	return terms->timeout != NONE;
}

/* Sets the buffer and size of `rest` to what is left of the iovec in which byte `done` lies. */
static bool rest_of_vector(const struct task *task, uint64_t vector, uint64_t count, uint64_t done,
			   struct raw_call *rest)
{
	size_t word = arch_word_size(rest->arch);

	for (uint64_t i = 0; i < MIN(count, (uint64_t)UIO_MAXIOV); i++, vector += 2 * word) {
		uint64_t size = memory_read_word(task->tid, vector + word, word);

		if (done < size) {
			rest->args[1] = memory_read_word(task->tid, vector, word) + done;
			rest->args[2] = size - done;
			return true;
		}
		done -= size;
	}
	return false;
}

/* A vectored call goes on as plain ones, so that the program's iovecs need no change. */
static const struct call *rest_of(struct task *task, uint64_t done, struct raw_call *rest)
{
	const struct call *row = unpack(task, rest);
	size_t word = arch_word_size(rest->arch);
	uint64_t *args = rest->args;

	switch (row && done < MAX_TRANSFER ? row->id : CALL_COUNT) {
	case CALL_read:
	case CALL_write:
	case CALL_sendto:
	case CALL_recvfrom:
		if (done >= args[2])
			return NULL;
		args[1] += done;
		args[2] = MIN(args[2], (uint64_t)MAX_TRANSFER) - done;
		return row;
	case CALL_writev:
		return rest_of_vector(task, args[1], args[2], done, rest) ? call_by_id(CALL_write)
									  : NULL;
	case CALL_sendmsg: /* msg_iov and msg_iovlen are the third and fourth words */
		args[3] = args[2];
		args[4] = args[5] = 0;
		return rest_of_vector(task, memory_read_word(task->tid, args[1] + 2 * word, word),
				      memory_read_word(task->tid, args[1] + 3 * word, word), done,
				      rest)
			       ? call_by_id(CALL_sendto)
			       : NULL;
	default:
		return NULL;
	}
}

/* Returns a new reference. Asks /proc if the fd model has not followed this call. */
static struct file *file_behind(struct task *task, int fd)
{
	struct fd_facts facts;

	if (task->call)
		return file_ref(task->call->model.event.source.file);
	return fd_facts_read(&facts, &task->tracer->mounts, task->tid, fd) ? facts.file : NULL;
}

/* /dev/zero, full, random and urandom always have more. */
static bool is_endless(const struct file *file)
{
	unsigned minor = minor(file->rdev);

	return S_ISCHR(file->mode) && major(file->rdev) == MEMORY_MAJOR &&
	       (minor == 5 || (minor >= 7 && minor <= 9));
}

/*
 * Whether a transfer on this socket blocks until it is complete. A pending error also ends one
 * early. The program's next call must get that error, so no call of ours may consume it.
 */
static bool socket_moves_everything(const struct task *task, int fd, bool receives)
{
	AUTO_CLOSE int socket_fd = proc_borrow_fd(task->process->pid, fd);
	struct pollfd trouble = {.fd = socket_fd, .events = receives ? POLLPRI : 0};
	int type;
	socklen_t size = sizeof(type);

	return socket_fd >= 0 && getsockopt(socket_fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 &&
	       type == SOCK_STREAM && poll(&trouble, 1, 0) == 0 &&
	       socket_timeout(socket_fd, receives ? SO_RCVTIMEO : SO_SNDTIMEO) == NONE;
}

static bool moves_everything(struct task *task, enum call_id id, const struct raw_call *rest,
			     const struct file *file)
{
	int fd = (int)rest->args[0];
	uint64_t flags = id == CALL_sendto || id == CALL_recvfrom ? rest->args[3] : 0;
	int64_t position;
	uint32_t open_flags;

	if (id == CALL_read)
		return is_endless(file);
	if (flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB) ||
	    (id == CALL_recvfrom && !(flags & MSG_WAITALL)))
		return false;
	if ((file->kind != KIND_PIPE && file->kind != KIND_SOCKET && file->kind != KIND_TTY) ||
	    !proc_fd_info(task->tid, fd, &position, &open_flags) || open_flags & O_NONBLOCK)
		return false;
	return file->kind != KIND_SOCKET || socket_moves_everything(task, fd, id == CALL_recvfrom);
}

/*
 * A write to a socket raises SIGPIPE only if it has sent nothing. The program's call has already
 * sent some bytes, so the call that sends the rest must not raise it.
 */
static const struct call *without_sigpipe(const struct call *row, struct raw_call *rest)
{
	if (row->id == CALL_recvfrom)
		return row;
	rest->args[3] = (row->id == CALL_write ? 0 : rest->args[3] & ~(uint64_t)MSG_FASTOPEN) |
			MSG_NOSIGNAL;
	rest->args[4] = rest->args[5] = 0;
	return call_by_id(CALL_sendto);
}

bool transfer_was_cut(struct task *task, const struct raw_call *call, uint64_t done,
		      struct raw_call *rest)
{
	/* Spares the usual call the look at its arguments. */
	if (task->call && task->call->model.held[0] && task->call->model.held[0]->seekable)
		return false;
	*rest = *call;

	const struct call *row = rest_of(task, done, rest);
	struct file *file = row ? file_behind(task, (int)rest->args[0]) : NULL;
	bool cut = file && moves_everything(task, row->id, rest, file);

	if (cut && file->kind == KIND_SOCKET)
		row = without_sigpipe(row, rest);
	file_unref(file);
	if (!cut)
		return false;
	rest->number = (uint64_t)call_number(row, call->arch);
	/* The program's own filter may kill it for a call that it never makes itself. */
	return !task->own_filter || rest->number == call->number;
}
