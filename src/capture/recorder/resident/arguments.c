/*
 * The recorder must not fault on a bad pointer, for which the program expects EFAULT. The
 * tracer can hide a fault, but not what it does to a thread that blocks or ignores SIGSEGV:
 * the kernel unblocks the signal and resets its action.
 *
 * So it reads only the page of the stack pointer, and what the kernel has just read or
 * filled. Asking the kernel to read a page takes a call. Paths and data therefore wait until
 * after the program's call, whose result usually proves that they were read.
 */
#include "capture/recorder/resident/arguments.h"

#include <linux/limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <asm/errno.h>

#include "capture/recorder/resident/new_fds.h"

/* rt_sigprocmask reads its set before it checks the first argument. */
static bool kernel_can_read(uint64_t page)
{
	return own_call(-1, (long)(page * PAGE_BYTES), 0, sizeof(uint64_t), 0,
			SYS_rt_sigprocmask) == -EINVAL;
}

static bool is_on_stack_page(const struct lane *lane, uint64_t address)
{
	return address / PAGE_BYTES == lane->sp / PAGE_BYTES;
}

/* `size` is not 0. */
static bool is_readable(struct record_writer *writer, uint64_t address, uint64_t size)
{
	uint64_t page = address / PAGE_BYTES;

	do {
		if (!page)
			return false;
		if (is_on_stack_page(writer->lane, page * PAGE_BYTES) ||
		    page == writer->probed_page)
			continue;
		if (!kernel_can_read(page))
			return false;
		writer->probed_page = page;
	} while (page++ < (address + size - 1) / PAGE_BYTES);
	return true;
}

static inline bool may_read(struct record_writer *writer, uint64_t address, uint64_t size)
{
	return writer->proven || is_readable(writer, address, size);
}

static bool put_bytes(struct record_writer *writer, uint64_t address, uint64_t size)
{
	if (!size || !address)
		return true;
	if (size > writer->data_left || !may_read(writer, address, size))
		return false;
	writer->data_left -= size;
	copy_bytes(chunk_data(writer), (const void *)address, size);
	end_chunk(writer, address, size);
	return true;
}

static bool put_string(struct record_writer *writer, uint64_t address)
{
	const uint8_t *from = (const uint8_t *)address;
	uint8_t *to = chunk_data(writer);

	if (!address)
		return true;
	for (uint64_t size = 0; size < PATH_MAX; size++) {
		if ((!size || (address + size) % PAGE_BYTES == 0) &&
		    !may_read(writer, address + size, 1))
			return false;
		to[size] = from[size];
		if (!to[size]) {
			end_chunk(writer, address, size + 1);
			return true;
		}
	}
	return false;
}

/* How much of a buffer of `size` bytes holds data in this pass. */
static uint64_t filled(const struct record_writer *writer, const struct copy_step *step,
		       uint64_t size)
{
	if (writer->wants_outputs)
		return LESSER(size, (uint64_t)writer->lane->result);
	return step->at_exit ? 0 : size;
}

static bool put_vector(struct record_writer *writer, const struct copy_step *step, uint64_t address,
		       uint64_t count)
{
	const struct iovec *vector = (const struct iovec *)address;
	uint64_t left = filled(writer, step, UINT64_MAX);
	uint64_t moved = writer->proven ? (uint64_t)writer->lane->result : 0;
	uint64_t start = 0;

	if (count > MAX_IOVECS || !address || !put_bytes(writer, address, count * sizeof(*vector)))
		return false;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t used = LESSER(vector[i].iov_len, left);
		uint64_t size = LESSER(used, REGION->string_limit);

		writer->proven = start + size <= moved;
		if (!put_bytes(writer, (uint64_t)vector[i].iov_base, size))
			return false;
		left -= used;
		start += used;
		writer->lane->requested += writer->wants_outputs ? 0 : vector[i].iov_len;
	}
	return true;
}

/* The kernel may have filled less than the room that the program claims to have. */
static bool put_address(struct record_writer *writer, uint64_t address)
{
	uint64_t size = LESSER(writer->lane->address_room, sizeof(struct sockaddr_storage));

	return !address || !size ||
	       (is_readable(writer, address, size) && put_bytes(writer, address, size));
}

/* Control messages can carry fds, which only a stop can follow. */
static bool put_controls(struct record_writer *writer, uint64_t address, uint64_t size)
{
	enum { PIDFD = 4 }; /* SCM_PIDFD, Linux 6.5 */
	/* As the kernel has it. */
	const struct control {
		uint64_t length;
		int level, type;
	} * control;
	const uint8_t *copy = chunk_data(writer);

	if (!size)
		return true;
	writer->proven = false;
	if (!address || !put_bytes(writer, address, size))
		return false;
	for (uint64_t at = 0; at + sizeof(*control) <= size; at += (control->length + 7) / 8 * 8) {
		control = (const struct control *)(copy + at);
		if (control->length < sizeof(*control) || control->length > size ||
		    (control->level == SOL_SOCKET &&
		     (control->type == SCM_RIGHTS || control->type == PIDFD)))
			return false;
	}
	return true;
}

static bool put_message(struct record_writer *writer, const struct copy_step *step,
			uint64_t address)
{
	const struct msghdr *message = (const struct msghdr *)address;

	if (!may_read(writer, address, sizeof(*message)))
		return false;
	if (!writer->wants_outputs)
		writer->lane->address_room = message->msg_namelen;
	return put_bytes(writer, address, sizeof(*message)) &&
	       put_address(writer, (uint64_t)message->msg_name) &&
	       put_vector(writer, step, (uint64_t)message->msg_iov, message->msg_iovlen) &&
	       put_controls(writer, (uint64_t)message->msg_control,
			    step->at_exit == writer->wants_outputs ? message->msg_controllen : 0);
}

static bool put_address_out(struct record_writer *writer, uint64_t address, uint64_t room_at)
{
	if (writer->wants_outputs)
		return put_address(writer, address);
	writer->lane->address_room = 0;
	if (!address || !room_at)
		return true;
	if (!may_read(writer, room_at, sizeof(socklen_t)))
		return false;
	writer->lane->address_room = *(const socklen_t *)room_at;
	return true;
}

static bool is_known(const struct record_writer *writer, const struct fd_entry *entry)
{
	return entry && entry->state != FD_UNKNOWN &&
	       (!entry->has_name ||
		entry->name_expires - coarse_time(writer->cycles) <= REGION->name_lifetime);
}

static bool fd_is_known(const struct record_writer *writer, uint64_t fd)
{
	return (int)fd < 0 || is_known(writer, entry_of(fd));
}

static bool put_polled(struct record_writer *writer, uint64_t address, uint32_t count)
{
	const struct pollfd *copy = (const struct pollfd *)chunk_data(writer);

	if (!put_bytes(writer, address, count * sizeof(*copy)))
		return false;
	for (uint32_t i = 0; address && !writer->wants_outputs && i < count; i++)
		if (!fd_is_known(writer, (uint64_t)copy[i].fd))
			return false;
	return true;
}

static bool put_fd_set(struct record_writer *writer, uint64_t address, uint32_t count)
{
	const uint8_t *copy = chunk_data(writer);

	if (!put_bytes(writer, address, ((uint64_t)count + 7) / 8))
		return false;
	for (uint32_t fd = 0; address && !writer->wants_outputs && fd < count; fd++)
		if (copy[fd / 8] >> fd % 8 & 1 && !fd_is_known(writer, fd))
			return false;
	return true;
}

static inline bool take_step(struct record_writer *writer, const struct copy_step *step)
{
	uint64_t value = writer->lane->args[step->arg];
	uint64_t length = writer->lane->args[step->length];

	switch (step->kind) {
	case STEP_STRING:
		return put_string(writer, value);
	case STEP_FIXED:
		return put_bytes(writer, value, step->size);
	case STEP_DATA:
		writer->lane->requested = length;
		return put_bytes(writer, value,
				 LESSER(filled(writer, step, length), REGION->string_limit));
	case STEP_WHOLE:
		return put_bytes(writer, value, filled(writer, step, length) * step->size);
	case STEP_POLLED:
		return put_polled(writer, value, (uint32_t)length);
	case STEP_FD_SET:
		return put_fd_set(writer, value, (uint32_t)length);
	case STEP_ADDRESS_OUT:
		return put_address_out(writer, value, length);
	case STEP_OPTION_OUT:
		return put_address_out(writer, value, length) &&
		       writer->lane->address_room <= sizeof(struct sockaddr_storage);
	case STEP_VECTOR:
		return put_vector(writer, step, value, length);
	default:
		return put_message(writer, step, value);
	}
}

/* As readlink(name, name, size) does. */
static bool may_overwrite(const struct lane *lane, const struct call_plan *plan, uint64_t string)
{
	for (const struct copy_step *step = plan->steps; step->kind != STEP_END; step++) {
		uint64_t output = lane->args[step->arg];
		uint64_t size = step->kind == STEP_FIXED ? step->size : lane->args[step->length];

		if (step->at_exit && (string - output < size || output - string < PATH_MAX))
			return true;
	}
	return false;
}

static bool had_better_wait(const struct lane *lane, const struct call_plan *plan,
			    const struct copy_step *step)
{
	uint64_t value = lane->args[step->arg];

	if (!step->may_be_late || !value || !REGION->takes_late_inputs)
		return false;
	if (step->kind == STEP_STRING)
		return !is_on_stack_page(lane, value) && !may_overwrite(lane, plan, value);

	const struct fd_entry *entry = entry_of(lane->args[0]);

	return entry && entry->reads_data &&
	       (step->kind == STEP_VECTOR ||
		(REGION->string_limit && !is_on_stack_page(lane, value)));
}

/* A record has room for the facts of one fd, and those of a rename or an unlink take it. */
static bool renew_name(struct record_writer *writer, const struct call_plan *plan, uint64_t fd)
{
	struct fd_entry *entry = entry_of(fd);

	if (!entry || entry->state == FD_UNKNOWN || writer->renewed ||
	    plan->flags & (PLAN_RENAMES | PLAN_REMOVES))
		return false;
	writer->renewed = entry;
	return put_open_file(writer, (int)fd);
}

bool put_inputs(struct record_writer *writer, const struct call_plan *plan)
{
	struct lane *lane = writer->lane;

	for (const struct copy_step *step = plan->steps; step->kind != STEP_END; step++) {
		if (step->kind == STEP_FD) {
			if (!fd_is_known(writer, lane->args[step->arg]) &&
			    !renew_name(writer, plan, lane->args[step->arg]))
				return false;
			continue;
		}
		if (!step->at_entry)
			continue;
		if (step->kind == STEP_STRING && !is_known(writer, &REGION->cwd))
			return false;
		writer->proven = false;
		if (had_better_wait(lane, plan, step))
			lane->late_steps |= 1U << (step - plan->steps);
		else if (!take_step(writer, step))
			return false;
	}
	return true;
}

static bool result_proves_read(const struct lane *lane, const struct copy_step *step)
{
	if (step->kind == STEP_STRING)
		return lane->result >= 0 || lane->result == -ENOENT || lane->result == -EEXIST;
	return lane->result > 0 &&
	       (step->kind == STEP_VECTOR ||
		(uint64_t)lane->result >= LESSER(lane->args[step->length], REGION->string_limit));
}

bool put_late_inputs(struct record_writer *writer, const struct call_plan *plan)
{
	for (uint64_t left = writer->lane->late_steps; left; left &= left - 1) {
		const struct copy_step *step = &plan->steps[__builtin_ctzll(left)];

		writer->proven = result_proves_read(writer->lane, step);
		if (!take_step(writer, step))
			return false;
	}
	return true;
}

/* With MSG_TRUNC, TCP counts bytes without storing them. */
static bool discards(const struct lane *lane)
{
	return (lane->number == SYS_recvfrom && lane->args[3] & MSG_TRUNC) ||
	       (lane->number == SYS_recvmsg && lane->args[2] & MSG_TRUNC);
}

bool put_outputs(struct record_writer *writer, const struct call_plan *plan)
{
	writer->wants_outputs = true;
	for (const struct copy_step *step = plan->steps; step->kind != STEP_END; step++) {
		if (!step->at_exit)
			continue;
		writer->proven = !step->unproven && !discards(writer->lane);
		if (!take_step(writer, step))
			return false;
	}
	return true;
}

/* `start` is how many of the call's bytes come before these. */
static void put_part_of_words(struct record_writer *writer, uint64_t address, uint64_t size,
			      uint64_t start)
{
	const struct call_plan *plan = (const struct call_plan *)writer->lane->plan;
	uint64_t total = (uint64_t)writer->lane->result;
	uint64_t from = total - LESSER(total, plan->kept_words);
	uint64_t skipped = from - LESSER(from, start);

	size = LESSER(size, total - start);
	if (skipped < size)
		put_bytes(writer, address + skipped, size - skipped);
}

void put_words(struct record_writer *writer, const struct call_plan *plan)
{
	const struct lane *lane = writer->lane;
	const struct fd_entry *entry = entry_of(lane->args[0]);
	const struct iovec *vector = (const struct iovec *)lane->args[1];
	uint64_t start = 0;

	if (!entry || !(entry->is_error_stream || (int)lane->args[0] == STDERR_FILENO))
		return;
	writer->proven = entry->reads_data && lane->result > 0;
	if (plan->steps[1].kind == STEP_DATA) {
		if ((uint64_t)lane->result > REGION->string_limit)
			put_part_of_words(writer, lane->args[1], lane->args[2], 0);
		return;
	}
	if (!put_bytes(writer, lane->args[1], lane->args[2] * sizeof(*vector)))
		return;
	for (uint64_t i = 0; i < lane->args[2] && start < (uint64_t)lane->result; i++) {
		put_part_of_words(writer, (uint64_t)vector[i].iov_base, vector[i].iov_len, start);
		start += vector[i].iov_len;
	}
}
