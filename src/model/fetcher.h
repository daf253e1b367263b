/* Copies bytes out of a tracee for one call. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "event/event.h"

/* Somewhere to read a tracee's bytes from: the process itself, or a record of them. */
struct memory {
	/* Returns how many bytes from the start of the range were readable. */
	size_t (*read)(struct memory *memory, uint64_t address, void *into, size_t size);
};

/* Holds the bytes of one call in flight. Zero-initialise; reuse it for the thread's next call. */
struct fetch {
	struct buffer store; /* the `in` bytes */
	struct buffer out_store;
	struct buffer kept; /* memory that was read at entry and is needed again at exit */
	struct buffer scratch;
	uint32_t string_limit; /* -s: at most this much of each data buffer; 0 for none */
};

/* One pass over a call's arguments, at its entry or its exit. */
struct fetcher {
	struct fetch *fetch;
	struct memory *memory;
	const struct call_event *call;
	struct buffer *out; /* the encoded bytes go here */
	struct cursor kept; /* at exit, what is left of fetch->kept */
	bool at_exit;
};

/* How much more data this pass may copy, however large -s is. */
size_t fetch_room(const struct fetcher *fetcher);
/* Appends as much as is readable, and returns how much that was. */
size_t fetch_some(struct fetcher *fetcher, struct buffer *to, uint64_t address, size_t size);
/* Appends what stands for a blob that could not be read. */
void fetch_put_unreadable(struct buffer *out, uint64_t address);
/* Appends `size` bytes of the tracee's to `to`: all of them, or none. */
bool fetch_bytes(struct fetcher *fetcher, struct buffer *to, uint64_t address, size_t size);
void fetch_blob(struct fetcher *fetcher, uint64_t address, size_t size);
/* Copies memory to the scratch buffer, where it stays until the next such copy. */
const char *fetch_scratch(struct fetcher *fetcher, uint64_t address, size_t size);
/* The same for as much of it as is readable. */
struct cursor fetch_readable(struct fetcher *fetcher, uint64_t address, size_t size);
