/* Iovecs, socket addresses and messages. */
#include <limits.h>
#include <netinet/in.h>
#include <sys/un.h>

#include "model/fetch_socket.h"

enum { CONTROL_BYTES = 64 * 1024, OTHER_CONTROL_BYTES = 64 };

/* The fields of LAYOUT_iovec, LAYOUT_mmsghdr and LAYOUT_cmsghdr. */
enum { IOV_BASE, IOV_LENGTH };
enum { NAME, NAME_LENGTH, IOV, IOV_COUNT, CONTROL, CONTROL_LENGTH, FLAGS, MOVED };
enum { CMSG_LENGTH, CMSG_LEVEL, CMSG_TYPE };

/* Memory is kept as its address, its size and its bytes, in the order of reading. */
static void keep(struct fetcher *fetcher, uint64_t address, const void *data, size_t size)
{
	number_put(&fetcher->fetch->kept, address);
	number_put(&fetcher->fetch->kept, size);
	buffer_put(&fetcher->fetch->kept, data, size);
}

/* What the entry kept next, if it was at least this much from this address. */
static const void *recall(struct fetcher *fetcher, uint64_t address, size_t size)
{
	uint64_t kept_address = cursor_varint(&fetcher->kept);
	uint64_t kept_size = cursor_varint(&fetcher->kept);
	const void *data = cursor_bytes(&fetcher->kept, kept_size);

	return kept_address == address && kept_size >= size ? data : NULL;
}

/* The kernel copies iovecs at entry, so the program may have reused them by an async exit. */
static struct cursor load_iovecs(struct fetcher *fetcher, uint64_t address, size_t size)
{
	const char *kept = fetcher->at_exit ? recall(fetcher, address, size) : NULL;

	if (kept)
		return cursor_over(kept, size);

	struct cursor iovecs = fetch_readable(fetcher, address, size);

	if (!fetcher->at_exit)
		keep(fetcher, address, iovecs.next, iovecs.left);
	return iovecs;
}

bool fetch_vector(struct fetcher *fetcher, uint64_t address, uint64_t count, uint64_t filled)
{
	const struct layout *layout = layout_by_id(LAYOUT_iovec);
	enum arch arch = fetcher->call->arch;
	uint32_t limit = fetcher->fetch->string_limit;
	size_t stride = layout->sizes[arch];
	struct record iovec = {0};

	if (count > VECTOR_MAX)
		return false;

	struct cursor iovecs = load_iovecs(fetcher, address, count * stride);

	if (count && iovecs.left < stride)
		return false;
	if (iovecs.left < count * stride)
		count = iovecs.left / MAX(stride, (size_t)1);
	number_put(fetcher->out, count);
	for (size_t i = 0; i < count; i++) {
		record_from_memory(&iovec, layout, arch, iovecs.next + i * stride);

		uint64_t used = MIN(iovec.values[IOV_LENGTH], filled);

		number_put(fetcher->out, iovec.values[IOV_LENGTH]);
		fetch_blob(fetcher, iovec.values[IOV_BASE],
			   i < element_limit(limit) ? MIN(used, limit) : 0);
		filled -= used;
	}
	return true;
}

/* Returns the size of the address without its padding; 0 if it is unreadable. */
static size_t load_sockaddr(struct fetcher *fetcher, uint64_t address, uint64_t length,
			    struct sockaddr_storage *storage)
{
	const size_t path_at = offsetof(struct sockaddr_un, sun_path);
	const char *path = (const char *)storage + path_at;
	size_t size = MIN(length, sizeof(*storage));

	if (!address || length > INT_MAX || size < sizeof(sa_family_t) ||
	    fetcher->memory->read(fetcher->memory, address, storage, size) != size)
		return 0;
	if (storage->ss_family == AF_UNIX && size > path_at && path[0])
		return path_at + strnlen(path, size - path_at);
	if (storage->ss_family == AF_INET)
		return MIN(size, offsetof(struct sockaddr_in, sin_zero));
	if (storage->ss_family == AF_INET6)
		return MIN(size, sizeof(struct sockaddr_in6));
	return size;
}

bool fetch_sockaddr(struct fetcher *fetcher, uint64_t address, uint64_t length)
{
	struct sockaddr_storage storage;
	size_t size = load_sockaddr(fetcher, address, length, &storage);

	buffer_put(fetcher->out, &storage, size);
	return size;
}

static void fetch_name(struct fetcher *fetcher, uint64_t address, uint64_t length)
{
	struct sockaddr_storage storage;
	size_t size = load_sockaddr(fetcher, address, length, &storage);

	number_put(fetcher->out, size ? size + 1 : 0);
	if (size)
		buffer_put(fetcher->out, &storage, size);
	else
		number_put(fetcher->out, address);
}

/* Returns how many cmsgs the memory holds, and encodes them if there is an `out`. */
static size_t put_controls(struct buffer *out, struct cursor memory, enum arch arch)
{
	const struct layout *layout = layout_by_id(LAYOUT_cmsghdr);
	size_t header_size = layout->sizes[arch];
	struct record header = {0};
	size_t count = 0;

	for (; memory.left >= header_size; count++) {
		record_from_memory(&header, layout, arch, cursor_bytes(&memory, header_size));

		struct control control = {.length = header.values[CMSG_LENGTH],
					  .level = (uint32_t)header.values[CMSG_LEVEL],
					  .type = (uint32_t)header.values[CMSG_TYPE]};

		/* The kernel refuses it, and nothing says where the next one would start. */
		if (control.length < header_size)
			memory.left = 0;

		size_t size = MIN(control.length - header_size, memory.left);
		const uint8_t *data = cursor_bytes(
			&memory, MIN(roundup(size, arch_word_size(arch)), memory.left));

		if (!out)
			continue;
		if (!control_has_fds(&control))
			size = MIN(size, (size_t)OTHER_CONTROL_BYTES);
		number_put(out, control.length);
		number_put(out, control.level);
		number_put(out, control.type);
		number_put(out, size + 1);
		buffer_put(out, data, size);
	}
	return count;
}

static void fetch_controls(struct fetcher *fetcher, uint64_t address, uint64_t length)
{
	struct buffer *scratch = &fetcher->fetch->scratch;
	enum arch arch = fetcher->call->arch;

	scratch->size = 0;
	if (address)
		fetch_bytes(fetcher, scratch, address, MIN(length, (uint64_t)CONTROL_BYTES));

	struct cursor memory = cursor_over(scratch->data, scratch->size);

	number_put(fetcher->out, put_controls(NULL, memory, arch));
	put_controls(fetcher->out, memory, arch);
}

/* `name_room` is the msg_namelen of the entry; `filled` is as for fetch_vector(). */
static void put_message(struct fetcher *fetcher, const uint64_t *header, bool has_contents,
			uint64_t name_room, uint64_t filled)
{
	struct buffer *out = fetcher->out;

	number_put(out, header[NAME_LENGTH]);
	fetch_name(fetcher, header[NAME], has_contents ? MIN(header[NAME_LENGTH], name_room) : 0);
	number_put(out, header[IOV_COUNT]);
	if (!header[IOV] || !fetch_vector(fetcher, header[IOV], header[IOV_COUNT], filled))
		number_put(out, 0);
	number_put(out, header[CONTROL_LENGTH]);
	fetch_controls(fetcher, header[CONTROL], has_contents ? header[CONTROL_LENGTH] : 0);
	number_put(out,
		   (has_contents ? header[FLAGS] : 0) | (header[IOV] ? 0 : MESSAGE_IOV_IS_NULL));
}

/* Copies `size` bytes of mmsghdrs, and encodes them. A lone msghdr is an mmsghdr cut short. */
static bool fetch_headers(struct fetcher *fetcher, uint64_t address, size_t size, bool receives)
{
	const struct layout *layout = layout_by_id(LAYOUT_mmsghdr);
	enum arch arch = fetcher->call->arch;
	size_t stride = layout->sizes[arch];
	bool lone = size % stride;
	AUTO_BUFFER struct buffer headers = {0};

	if (!fetch_bytes(fetcher, &headers, address, size))
		return false;
	if (!fetcher->at_exit)
		keep(fetcher, address, headers.data, size);

	const char *before = fetcher->at_exit ? recall(fetcher, address, size) : NULL;

	memset(buffer_reserve(&headers, stride), 0, stride);
	for (size_t at = 0; at < size; at += stride) {
		struct record header = {0};
		uint32_t name_room = UINT32_MAX;

		record_from_memory(&header, layout, arch, headers.data + at);
		if (before)
			memcpy(&name_room,
			       before + at + layout->fields[NAME_LENGTH].places[arch].offset,
			       sizeof(name_room));

		uint64_t moved = lone ? (uint64_t)fetcher->call->ret : header.values[MOVED];

		if (!lone)
			number_put(fetcher->out, fetcher->at_exit ? moved : 0);
		if (!fetcher->at_exit)
			put_message(fetcher, header.values, !receives, name_room,
				    receives ? 0 : UINT64_MAX);
		else if (receives)
			put_message(fetcher, header.values, true, name_room, moved);
		else /* what was sent is in `in` already */
			put_message(fetcher, (struct record){0}.values, false, 0, 0);
	}
	return true;
}

bool fetch_message(struct fetcher *fetcher, uint64_t address, bool receives)
{
	const struct field *msg_len = &layout_by_id(LAYOUT_mmsghdr)->fields[MOVED];

	return fetch_headers(fetcher, address, msg_len->places[fetcher->call->arch].offset,
			     receives);
}

bool fetch_messages(struct fetcher *fetcher, uint64_t address, uint64_t count, bool receives)
{
	size_t stride = layout_by_id(LAYOUT_mmsghdr)->sizes[fetcher->call->arch];

	return fetch_headers(fetcher, address, MIN(count, (uint64_t)VECTOR_MAX) * stride, receives);
}
