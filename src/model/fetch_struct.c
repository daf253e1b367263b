#include "model/fetch_struct.h"

#include "event/encoding.h"
#include "event/target.h"

/* A limit on what a tracee can make the tracer copy. */
enum { ARRAY_ELEMENTS = 1 << 16 };

/* Programs pass older, shorter versions of a struct: this ends at the last field in use. */
static size_t extent_of(const struct layout *layout, enum arch arch)
{
	static uint16_t known[LAYOUT_COUNT][ARCH_COUNT];
	uint16_t *extent = &known[layout - layout_by_id(0)][arch];

	if (*extent)
		return *extent;
	for (size_t i = 0; i < layout->count; i++)
		*extent = MAX(*extent, layout->fields[i].places[arch].offset +
					       layout->fields[i].places[arch].size);
	return *extent;
}

static void encode(struct fetcher *fetcher, const struct layout *layout, const void *memory)
{
	struct record record;

	record_from_memory(&record, layout, fetcher->call->arch, memory);
	/* At entry a field that only the kernel fills holds garbage. */
	if (!fetcher->at_exit && layout->fields[layout->count - 1].shown == SHOWN_AT_EXIT)
		record.values[layout->count - 1] = 0;
	record_put(fetcher->out, layout, &record);
}

/* Once a sigset_pointer is in `memory`: the mask that it points to. */
static void fetch_mask(struct fetcher *fetcher, const void *memory)
{
	struct record pointer = {0};

	record_from_memory(&pointer, layout_by_id(LAYOUT_sigset_pointer), fetcher->call->arch,
			   memory);
	if (pointer.values[SIGSET_ADDRESS] && pointer.values[SIGSET_SIZE] == sizeof(uint64_t))
		fetch_array(fetcher, pointer.values[SIGSET_ADDRESS], LAYOUT_sigset, 1);
}

bool fetch_struct(struct fetcher *fetcher, uint64_t address, enum layout_id id)
{
	const struct layout *layout = layout_by_id(id);
	const char *memory =
		fetch_scratch(fetcher, address, extent_of(layout, fetcher->call->arch));

	if (!memory)
		return false;
	encode(fetcher, layout, memory);
	if (id == LAYOUT_clone_args)
		encode(fetcher, layout_by_id(LAYOUT_clone_pointers), memory);
	if (id == LAYOUT_sigset_pointer)
		fetch_mask(fetcher, memory);
	return true;
}

bool fetch_array(struct fetcher *fetcher, uint64_t address, enum layout_id id, uint64_t count)
{
	const struct layout *layout = layout_by_id(id);
	size_t stride = layout->sizes[fetcher->call->arch];
	size_t extent = extent_of(layout, fetcher->call->arch);

	if (!count)
		return true;

	struct cursor memory = fetch_readable(
		fetcher, address, (MIN(count, (uint64_t)ARRAY_ELEMENTS) - 1) * stride + extent);

	for (size_t at = 0; at + extent <= memory.left; at += stride)
		encode(fetcher, layout, memory.next + at);
	return memory.left >= extent;
}

static bool fetch_listed_structs(struct fetcher *fetcher, uint64_t address, enum layout_id id,
				 uint64_t count)
{
	size_t word = arch_word_size(fetcher->call->arch);
	uint64_t words[VECTOR_MAX];
	size_t size = MIN(count, (uint64_t)VECTOR_MAX) * word;
	size_t got = size ? fetcher->memory->read(fetcher->memory, address, words, size) : 0;

	for (struct cursor pointers = cursor_over(words, got); pointers.left >= word;) {
		uint64_t pointer = cursor_le(&pointers, word);
		size_t start = fetcher->out->size;

		number_put(fetcher->out, 1);
		if (!fetch_struct(fetcher, pointer, id)) {
			fetcher->out->size = start;
			fetch_put_unreadable(fetcher->out, pointer);
		}
	}
	return !count || got >= word;
}

/* Where no child has changed, wait4 and waitid leave the rusage as it was. */
static bool found_child(struct fetcher *fetcher)
{
	const struct call_event *call = fetcher->call;
	int infop = call_arg_index(call->row, "infop");
	int signal = 0;

	if (infop < 0)
		return call->ret;
	fetcher->memory->read(fetcher->memory, call->args[infop].value, &signal, sizeof(signal));
	return signal;
}

bool fetch_target(struct fetcher *fetcher, const struct call_arg *arg, uint64_t address,
		  uint64_t count)
{
	if (arg->detail == LAYOUT_rusage && !found_child(fetcher))
		return false;
	number_put(fetcher->out, address);
	if (!arg->link)
		return fetch_struct(fetcher, address, arg->detail);
	return (int64_t)count >= 0 && fetch_listed_structs(fetcher, address, arg->detail, count);
}
