#include "capture/diagnosis/failure_words.h"

#include <sys/uio.h>

#include "event/encoding.h"
#include "event/failure_facts.h"

/* Adds the end of the range: all of it, or nothing. */
static bool add_memory(struct buffer *words, struct memory *memory, uint64_t address, size_t size)
{
	size_t kept = MIN(size, (size_t)LAST_WORDS_SIZE);

	if (memory->read(memory, address + size - kept, buffer_reserve(words, kept), kept) != kept)
		return false;
	words->size += kept;
	return true;
}

static void add_copy(struct buffer *words, const void *data, size_t copied, size_t written)
{
	buffer_put(words, data, MIN(copied, written));
	if (copied < written)
		buffer_puts(words, "...\n");
}

static void add_vector(struct buffer *words, struct memory *memory, const struct call_event *write)
{
	struct cursor cursor = bytes_cursor(write->args[1].in);
	struct vector vector = vector_take(&cursor);
	size_t left = (size_t)write->bytes;

	for (size_t i = 0; i < vector.count && vector.elements.left && left; i++) {
		uint64_t length = cursor_varint(&vector.elements);
		struct blob copy = blob_take(&vector.elements);
		size_t size = MIN(length, left);
		struct iovec element;

		left -= size;
		if (left >= LAST_WORDS_SIZE)
			continue;

		/* Of the first element that counts, a record has only the part that does. */
		size_t skipped = size - MIN(size, LAST_WORDS_SIZE - left);

		if (copy.size >= size || write->arch != ARCH_NATIVE ||
		    memory->read(memory, write->args[1].value + i * sizeof(element), &element,
				 sizeof(element)) != sizeof(element) ||
		    !add_memory(words, memory, (uintptr_t)element.iov_base + skipped,
				size - skipped))
			add_copy(words, copy.data, copy.size, size);
	}
}

void last_words_add(struct buffer *words, struct memory *memory, const struct call_event *write)
{
	const struct arg *data = &write->args[1];

	if (write->row->args[1].kind == ARG_IOVEC)
		add_vector(words, memory, write);
	else if (data->in.size >= write->bytes ||
		 !add_memory(words, memory, data->value, (size_t)write->bytes))
		add_copy(words, data->in.data, data->in.size, (size_t)write->bytes);
	if (words->size > (size_t)2 * LAST_WORDS_SIZE) {
		memmove(words->data, words->data + words->size - LAST_WORDS_SIZE, LAST_WORDS_SIZE);
		words->size = LAST_WORDS_SIZE;
	}
}

const char *last_words_of(struct buffer *words)
{
	for (size_t i = 0; i < words->size; i++)
		if (!words->data[i])
			words->data[i] = ' ';
	return buffer_string(words) + words->size - MIN(words->size, (size_t)LAST_WORDS_SIZE);
}
