#include "model/fetcher.h"

#include "event/encoding.h"

enum { DATA_BYTES = 16 << 20, READ_CHUNK = 1 << 20 };

size_t fetch_some(struct fetcher *fetcher, struct buffer *to, uint64_t address, size_t size)
{
	size_t got =
		fetcher->memory->read(fetcher->memory, address, buffer_reserve(to, size), size);

	to->size += got;
	return got;
}

bool fetch_bytes(struct fetcher *fetcher, struct buffer *to, uint64_t address, size_t size)
{
	size_t start = to->size;

	/* In chunks, so that a false length allocates no more than the tracee has mapped. */
	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, (size_t)READ_CHUNK);
		if (fetch_some(fetcher, to, address + done, part) != part) {
			to->size = start;
			return false;
		}
	}
	return true;
}

size_t fetch_room(const struct fetcher *fetcher)
{
	return DATA_BYTES - MIN(fetcher->out->size, (size_t)DATA_BYTES);
}

void fetch_put_unreadable(struct buffer *out, uint64_t address)
{
	number_put(out, 0);
	number_put(out, address);
}

void fetch_blob(struct fetcher *fetcher, uint64_t address, size_t size)
{
	size_t start = fetcher->out->size;

	size = MIN(size, fetch_room(fetcher));
	number_put(fetcher->out, size + 1);
	if (!address || !fetch_bytes(fetcher, fetcher->out, address, size)) {
		fetcher->out->size = start;
		fetch_put_unreadable(fetcher->out, address);
	}
}

const char *fetch_scratch(struct fetcher *fetcher, uint64_t address, size_t size)
{
	struct buffer *scratch = &fetcher->fetch->scratch;

	scratch->size = 0;
	buffer_reserve(scratch, 1);
	return fetch_bytes(fetcher, scratch, address, size) ? scratch->data : NULL;
}

struct cursor fetch_readable(struct fetcher *fetcher, uint64_t address, size_t size)
{
	struct buffer *scratch = &fetcher->fetch->scratch;

	scratch->size = 0;
	buffer_reserve(scratch, 1);
	if (size)
		fetch_some(fetcher, scratch, address, size);
	return cursor_over(scratch->data, scratch->size);
}
