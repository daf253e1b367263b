#include "model/fetch.h"

#include <limits.h>

#include "event/arguments.h"
#include "event/target.h"
#include "model/fetch_socket.h"
#include "model/fetch_struct.h"

enum {
	/* Enough for nearly every path: a longer first read costs more than it saves. */
	FIRST_STRING_READ = 256,
	POINTER_BATCH = 128,
	/* Limits on what a tracee can make the tracer copy. */
	LIST_STRINGS = 256,
	LIST_POINTERS = 1 << 20,
	FD_SET_BITS = 1 << 20,
	SOCKOPT_BYTES = 16,
	ENCODED_BYTES = 22 << 20, /* entry and exit together must fit a trace's block */
};

/* Where an argument's bytes are while their buffer may still move. */
struct byte_range {
	uint32_t start, size;
	bool present;
};

void fetch_deinit(struct fetch *fetch)
{
	buffer_deinit(&fetch->store);
	buffer_deinit(&fetch->out_store);
	buffer_deinit(&fetch->kept);
	buffer_deinit(&fetch->scratch);
}

/* Appends a string without its NUL, or its first `limit` bytes. */
static bool fetch_string(struct fetcher *fetcher, struct buffer *to, uint64_t address, size_t limit)
{
	for (size_t done = 0, step = FIRST_STRING_READ; done < limit; step = PATH_MAX) {
		size_t wanted = MIN(step, limit - done);
		size_t got = fetch_some(fetcher, to, address + done, wanted);
		const char *end = memchr(to->data + to->size - got, 0, got);

		if (end) {
			to->size = (size_t)(end - to->data);
			return true;
		}
		if (got < wanted)
			return false;
		done += got;
	}
	return true;
}

/*
 * Counts a NULL-terminated array, and copies its first LIST_STRINGS pointers.
 * Sets *is_cut if it runs into unreadable memory.
 */
static size_t fetch_pointers(struct fetcher *fetcher, uint64_t address, uint64_t *first,
			     bool *is_cut)
{
	size_t word = arch_word_size(fetcher->call->arch);
	uint64_t batch[POINTER_BATCH];
	size_t count = 0;

	while (count < LIST_POINTERS) {
		size_t got = fetcher->memory->read(fetcher->memory, address + count * word, batch,
						   POINTER_BATCH * word);
		struct cursor cursor = cursor_over(batch, got);

		if (got < word) {
			*is_cut = true;
			break;
		}
		for (; cursor.left >= word; count++) {
			uint64_t pointer = cursor_le(&cursor, word);

			if (!pointer)
				return count;
			if (count < LIST_STRINGS)
				first[count] = pointer;
		}
	}
	return count;
}

static void fetch_listed_string(struct fetcher *fetcher, uint64_t address)
{
	struct buffer *string = &fetcher->fetch->scratch;
	size_t limit = MIN(fetcher->fetch->string_limit, fetch_room(fetcher));

	string->size = 0;

	bool readable = !limit || fetch_string(fetcher, string, address, limit + 1);

	number_put(fetcher->out, !limit || string->size > limit);
	if (!readable) {
		fetch_put_unreadable(fetcher->out, address);
		return;
	}
	string->size = MIN(string->size, limit);
	number_put(fetcher->out, string->size + 1);
	buffer_put(fetcher->out, string->data, string->size);
}

static bool fetch_list(struct fetcher *fetcher, uint64_t address, bool with_strings)
{
	uint64_t pointers[LIST_STRINGS];
	bool is_cut = false;
	size_t count = fetch_pointers(fetcher, address, pointers, &is_cut);

	if (is_cut && (!count || !with_strings))
		return false;
	if (!with_strings)
		number_put(fetcher->out, address);
	number_put(fetcher->out, count + is_cut);
	for (size_t i = 0; with_strings && i < MIN(count, (size_t)LIST_STRINGS); i++)
		fetch_listed_string(fetcher, pointers[i]);
	return true;
}

static bool fetch_dirents(struct fetcher *fetcher, uint64_t address, const struct call_arg *arg,
			  size_t size)
{
	enum { RECLEN, NAME, TYPE };
	const struct layout *layout = layout_by_id(arg->detail);
	enum arch arch = fetcher->call->arch;
	size_t name_at = layout->fields[NAME].places[arch].offset;
	const char *entry = fetch_scratch(fetcher, address, size);
	struct record record = {0};

	if (!entry)
		return false;
	number_put(fetcher->out, address);
	while (size > name_at) {
		record_from_memory(&record, layout, arch, entry);

		size_t length = record.values[RECLEN];

		if (length <= name_at || length > size)
			break;
		/* The old struct has its type in its last byte. */
		buffer_putc(fetcher->out, (char)(layout->count > TYPE ? (char)record.values[TYPE]
								      : entry[length - 1]));
		buffer_put(fetcher->out, entry + name_at,
			   strnlen(entry + name_at, length - name_at));
		buffer_putc(fetcher->out, '\0');
		entry += length;
		size -= length;
	}
	return true;
}

static bool fetch_fd_set(struct fetcher *fetcher, uint64_t address, uint64_t count)
{
	if (count > INT_MAX)
		return false;
	count = MIN(count, (uint64_t)FD_SET_BITS);

	const char *bits = fetch_scratch(fetcher, address, (count + 7) / 8);

	for (size_t fd = 0; bits && fd < count; fd++)
		if (bits[fd / 8] >> (fd % 8) & 1)
			number_put(fetcher->out, fd);
	return bits;
}

/* The length that goes with an argument: a value, or at exit what a socklen_t allowed and says. */
static uint64_t linked_length(const struct fetcher *fetcher, size_t index,
			      const struct byte_range *spans)
{
	const struct call_event *call = fetcher->call;
	size_t link = index + call->row->args[index].link;

	if (call->row->args[link].kind != ARG_STRUCT)
		return call->args[link].value;
	if (!spans[link].present)
		return UINT64_MAX;

	const struct layout *layout = layout_by_id(LAYOUT_socklen);
	struct cursor in = bytes_cursor(call->args[link].in);
	struct cursor out = cursor_over(fetcher->out->data + spans[link].start, spans[link].size);
	struct record room = {0};
	struct record used = {0};

	if (!record_take(&in, layout, &room) || !record_take(&out, layout, &used))
		return UINT64_MAX;
	return MIN(room.values[0], used.values[0]);
}

static bool fetch_argument(struct fetcher *fetcher, const struct call_arg *arg, uint64_t address,
			   uint64_t length)
{
	struct buffer *out = fetcher->out;
	bool receives = arg->traits & TRAIT_OUT;
	uint64_t result = (uint64_t)fetcher->call->ret;
	uint64_t filled = fetcher->at_exit ? MIN(length, result) : length;
	size_t limit = MIN(fetcher->fetch->string_limit, fetch_room(fetcher));

	switch (arg->kind) {
	case ARG_PATH:
	case ARG_STRING:
		return fetch_string(fetcher, out, address, PATH_MAX);
	case ARG_STRING_OUT:
		return fetch_string(fetcher, out, address, MIN(filled, (uint64_t)PATH_MAX));
	case ARG_STRING_LIST:
	case ARG_ENVIRONMENT:
		return fetch_list(fetcher, address, arg->kind == ARG_STRING_LIST);
	case ARG_BUFFER:
		/* With size 0, getxattr and listxattr only ask how much room they need. */
		if (fetcher->at_exit && !length && fetcher->call->op == OP_META)
			return false;
		return fetch_bytes(fetcher, out, address, MIN(filled, limit));
	case ARG_OFFSET_OUT:
		return fetch_bytes(fetcher, out, address, sizeof(int64_t));
	case ARG_IOVEC:
		return fetch_vector(fetcher, address, length,
				    fetcher->at_exit ? result
				    : receives	     ? 0
						     : UINT64_MAX);
	case ARG_STRUCT:
		/* wait4 writes no status when it returns 0. */
		if (arg->detail == LAYOUT_wait_status && !result)
			return false;
		return fetch_struct(fetcher, address, arg->detail);
	case ARG_ADDRESS:
		return fetch_target(fetcher, arg, address, length);
	case ARG_ARRAY:
		if (!arg->link)
			return fetch_array(fetcher, address, arg->detail, arg->count);
		return fetch_array(fetcher, address, arg->detail,
				   arg->traits & TRAIT_IN && filled ? length : filled);
	case ARG_DIRENTS:
		return fetch_dirents(fetcher, address, arg, filled);
	case ARG_SOCKADDR:
		return fetch_sockaddr(fetcher, address, length);
	case ARG_SOCKOPT:
		return length <= INT_MAX &&
		       fetch_bytes(fetcher, out, address,
				   MIN(length, MAX(limit, (size_t)SOCKOPT_BYTES)));
	case ARG_MSGHDR:
		return fetch_message(fetcher, address, receives);
	case ARG_MMSGHDR:
		return fetch_messages(fetcher, address, filled, receives);
	case ARG_FD_SET:
		return fetch_fd_set(fetcher, address, fetcher->at_exit && !result ? 0 : length);
	default:
		return false;
	}
}

static bool is_wanted(const struct call_arg *arg, bool at_exit)
{
	/* Iovecs give their lengths at entry, and each message that was sent its own at exit. */
	if (at_exit)
		return arg->traits & TRAIT_OUT || arg->kind == ARG_MMSGHDR;
	if (arg_has_target(arg))
		return !(arg->traits & TRAIT_OUT);
	return arg->traits & TRAIT_IN || (arg->traits & TRAIT_OUT && arg->traits & TRAIT_REQUEST);
}

/* A bit for each argument that may have bytes in this pass, whatever the call's command. */
static unsigned candidates_of(const struct call *row, bool at_exit)
{
	enum { KNOWN = 1 << CALL_MAX_ARGS };
	static uint8_t known[CALL_COUNT + 1][2];
	uint8_t *bits = &known[row->id][at_exit];

	if (!*bits || row->id == CALL_FOREIGN) {
		*bits = KNOWN;
		for (size_t i = 0; i < row->arg_count; i++)
			if (row->args[i].kind == ARG_VARIANT || is_wanted(&row->args[i], at_exit))
				*bits |= 1U << i;
	}
	return *bits & ~KNOWN;
}

static void fetch_arguments(struct fetcher *fetcher, struct call_event *call, unsigned candidates)
{
	struct byte_range spans[CALL_MAX_ARGS] = {0};
	struct buffer *out = fetcher->out;
	unsigned present = 0;

	out->size = 0;
	buffer_reserve(out, 1); /* so that even no bytes have an address */
	/* Backwards, since a socklen_t comes after the address that it measures. */
	for (size_t i; candidates; candidates ^= 1U << i) {
		i = (size_t)(31 - __builtin_clz(candidates));

		const struct call_arg *arg = &call->row->args[i];
		size_t start = out->size;

		if (arg->kind == ARG_VARIANT)
			arg = call_arg_at(call, i);
		if (!is_wanted(arg, fetcher->at_exit) || !call->args[i].value)
			continue;
		if (fetch_argument(fetcher, arg, call->args[i].value,
				   arg->link ? linked_length(fetcher, i, spans) : 0) &&
		    out->size <= ENCODED_BYTES) {
			spans[i] = (struct byte_range){(uint32_t)start,
						       (uint32_t)(out->size - start), true};
			present |= 1U << i;
		} else {
			out->size = start;
		}
	}
	if (call->row->id == CALL_clone && !fetcher->at_exit) {
		for (size_t i = CLONE_ARG_PARENT_TID; i <= CLONE_ARG_TLS; i++)
			number_put(out, call->args[i].value);
		spans[CLONE_ARG_PARENT_TID] = (struct byte_range){0, (uint32_t)out->size, true};
		present |= 1U << CLONE_ARG_PARENT_TID;
	}
	for (; present; present &= present - 1) {
		int i = __builtin_ctz(present);

		*(fetcher->at_exit ? &call->args[i].out : &call->args[i].in) =
			(struct bytes){(const uint8_t *)out->data + spans[i].start, spans[i].size};
	}
}

void fetch_entry(struct fetch *fetch, struct call_event *call, struct memory *memory)
{
	unsigned candidates = candidates_of(call->row, false);

	fetch->kept.size = 0;
	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		call->args[i].in = (struct bytes){0};
	if (candidates || call->row->id == CALL_clone)
		fetch_arguments(&(struct fetcher){.fetch = fetch,
						  .memory = memory,
						  .call = call,
						  .out = &fetch->store},
				call, candidates);
}

void fetch_exit(struct fetch *fetch, struct call_event *call, struct memory *memory)
{
	unsigned candidates = candidates_of(call->row, true);

	for (size_t i = 0; i < CALL_MAX_ARGS; i++)
		call->args[i].out = (struct bytes){0};
	if (!candidates || call->error || call->ret < 0)
		return;

	struct fetcher fetcher = {
		.fetch = fetch,
		.memory = memory,
		.call = call,
		.out = &fetch->out_store,
		.kept = cursor_over(fetch->kept.data, fetch->kept.size),
		.at_exit = true,
	};

	fetch_arguments(&fetcher, call, candidates);
}
