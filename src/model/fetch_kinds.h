/* What fetch.c shares with the code for iovecs and sockets. */
#pragma once

#include "event/encoding.h"
#include "event/layout.h"
#include "model/fetch.h"

/* One pass over a call's arguments, at its entry or its exit. */
struct fetcher {
	struct fetch *fetch;
	struct memory *memory;
	const struct call_event *call;
	struct buffer *out; /* the encoded bytes go here */
	struct cursor kept; /* at exit, what is left of fetch->kept */
	bool at_exit;
};

/* Appends `size` bytes of the tracee's to `to`: all of them, or none. */
bool fetch_bytes(struct fetcher *fetcher, struct buffer *to, uint64_t address, size_t size);
void fetch_blob(struct fetcher *fetcher, uint64_t address, size_t size);

/* Each appends its encoding to `out`, or returns false if the memory is unreadable. */
bool fetch_sockaddr(struct fetcher *fetcher, uint64_t address, uint64_t length);
/* `filled` is how many of the bytes that the iovecs describe are meaningful. */
bool fetch_vector(struct fetcher *fetcher, uint64_t address, uint64_t count, uint64_t filled);
bool fetch_message(struct fetcher *fetcher, uint64_t address, bool receives);
bool fetch_messages(struct fetcher *fetcher, uint64_t address, uint64_t count, bool receives);
