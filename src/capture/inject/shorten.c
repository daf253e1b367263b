#include "capture/inject/shorten.h"

#include <sys/uio.h>

#include "event/arguments.h"
#include "tracee/memory.h"

enum { MSG_IOV_WORD = 2, MSG_IOVLEN_WORD = 3 };

static int request_index(const struct call *row)
{
	for (size_t i = 0; i < row->arg_count; i++)
		if (row->args[i].traits & TRAIT_REQUEST && row->args[i].kind != ARG_MMSGHDR)
			return (int)i;
	return -1;
}

bool can_shorten(const struct call *row)
{
	return request_index(row) >= 0;
}

bool exceeds(const struct call_event *event, int64_t limit)
{
	return limit != NONE && can_shorten(event->row) && call_requested(event) > limit;
}

static uint64_t read_word(const struct open_call *call, uint64_t address)
{
	return memory_read_word(call_task(call)->tid, address, arch_word_size(call->raw.arch));
}

static void write_word(const struct task *task, enum arch arch, const struct changed_word *change,
		       uint64_t value)
{
	struct registers registers;

	if (change->address) {
		memory_write(task->tid, change->address, &value, arch_word_size(arch));
	} else if (registers_get(&registers, task->tid, arch)) {
		registers_set_arg(&registers, change->index, value);
		registers_set(&registers, task->tid);
	}
}

static void change_word(struct shortening *shortening, const struct open_call *call,
			struct changed_word change, uint64_t value)
{
	change.before =
		change.address ? read_word(call, change.address) : call->raw.args[change.index];
	write_word(call_task(call), call->raw.arch, &change, value);
	shortening->changes[shortening->count++] = change;
}

/* No count follows a value that i386 splits, so an argument's index is its register's. */
static struct changed_word place_of_arg(const struct open_call *call, size_t index)
{
	if (call_by_number(call->raw.arch, call->raw.number)->id == CALL_socketcall)
		return (struct changed_word){.address =
						     call->raw.args[1] + index * sizeof(uint32_t)};
	return (struct changed_word){.index = index};
}

/* Ends the vector with the iovec in which the limit falls. */
static void shorten_vector(struct shortening *shortening, const struct open_call *call,
			   uint64_t vector, struct changed_word count, uint64_t limit)
{
	size_t word = arch_word_size(call->raw.arch);

	for (uint64_t i = 0; i < UIO_MAXIOV; i++) {
		uint64_t length_at = vector + (2 * i + 1) * word;
		uint64_t length = read_word(call, length_at);

		if (length >= limit) {
			change_word(shortening, call, count, i + 1);
			change_word(shortening, call, (struct changed_word){.address = length_at},
				    limit);
			return;
		}
		limit -= length;
	}
}

void shorten(struct shortening *shortening, const struct open_call *call, uint64_t limit)
{
	const struct call_event *event = &call->model.event;
	int index = request_index(event->row);
	size_t word = arch_word_size(call->raw.arch);

	shorten_undo(shortening, call_task(call));
	shortening->arch = call->raw.arch;

	const struct call_arg *arg = &event->row->args[index];
	uint64_t value = event->args[index].value;

	if (arg->kind == ARG_IOVEC)
		shorten_vector(shortening, call, value,
			       place_of_arg(call, (size_t)index + arg->link), limit);
	else if (arg->kind == ARG_MSGHDR)
		shorten_vector(shortening, call, read_word(call, value + MSG_IOV_WORD * word),
			       (struct changed_word){.address = value + MSG_IOVLEN_WORD * word},
			       limit);
	else
		change_word(shortening, call, place_of_arg(call, (size_t)index), limit);
}

void shorten_undo(struct shortening *shortening, const struct task *task)
{
	while (shortening->count) {
		const struct changed_word *change = &shortening->changes[--shortening->count];

		write_word(task, shortening->arch, change, change->before);
	}
}
