#include "unwind/memory.h"

#include <string.h>

#include "tracee/transfer.h"

enum { REFILL_SIZE = 8192 };

static void fill(struct window *window, pid_t tid, uint64_t start, size_t size)
{
	window->start = start;
	window->size = tracee_read(tid, start, window->bytes, MIN(size, sizeof(window->bytes)));
}

void memory_begin(struct memory *memory, pid_t tid, uint64_t sp, size_t expected)
{
	memory->tid = tid;
	memory->sp = sp;
	memory->reach = 0;
	memory->next = 0;
	for (size_t i = 1; i < MEMORY_WINDOWS; i++)
		memory->windows[i].size = 0;
	fill(&memory->windows[0], tid, sp, expected ? expected : REFILL_SIZE);
}

static bool take(const struct window *window, uint64_t address, size_t width, uint64_t *value)
{
	uint64_t offset = address - window->start;

	if (offset >= window->size || width > window->size - offset)
		return false;
	*value = 0;
	if (width == sizeof(*value))
		memcpy(value, window->bytes + offset, sizeof(*value));
	else
		memcpy(value, window->bytes + offset, width);
	return true;
}

bool memory_word(struct memory *memory, uint64_t address, size_t width, uint64_t *value)
{
	if (address - memory->sp <= MEMORY_WINDOW_SIZE - width)
		memory->reach = MAX(memory->reach, address - memory->sp + width);
	for (size_t i = 0; i < MEMORY_WINDOWS; i++)
		if (take(&memory->windows[i], address, width, value))
			return true;

	struct window *window = &memory->windows[1 + memory->next++ % (MEMORY_WINDOWS - 1)];

	/* Start a little lower: saved registers lie just below a return address. */
	fill(window, memory->tid, MAX(address & ~UINT64_C(4095), address - MIN(address, 128)),
	     REFILL_SIZE);
	return take(window, address, width, value);
}
