/* Copies a call's arguments out of the tracee, by their kinds. It knows nothing of ptrace. */
#pragma once

#include "base/buffer.h"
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

void fetch_deinit(struct fetch *fetch);

/*
 * Finds the row for a call number and fills `call` with it and the argument
 * values: joins i386's halves, and unpacks socketcall (to the row of the socket
 * call itself) and the old mmap. False if the call is not in the table.
 */
bool fetch_identify(struct call_event *call, enum arch arch, uint64_t number,
		    const uint64_t registers[6], struct memory *memory);

/* Fills each argument's `in`. A path's holds the whole path, without its NUL. */
void fetch_entry(struct fetch *fetch, struct call_event *call, struct memory *memory);

/* Fills each argument's `out`, given `ret` and `error`. The `in` bytes stay valid. */
void fetch_exit(struct fetch *fetch, struct call_event *call, struct memory *memory);
