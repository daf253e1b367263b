/* Copies a call's arguments out of the tracee, by their kinds. It knows nothing of ptrace. */
#pragma once

#include "model/fetcher.h"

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
