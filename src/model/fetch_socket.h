/* Copies iovecs, socket addresses and messages. */
#pragma once

#include "event/encoding.h"
#include "event/layout.h"
#include "model/fetcher.h"

/* Each appends its encoding to `out`, or returns false if the memory is unreadable. */
bool fetch_sockaddr(struct fetcher *fetcher, uint64_t address, uint64_t length);
/* `filled` is how many of the bytes that the iovecs describe are meaningful. */
bool fetch_vector(struct fetcher *fetcher, uint64_t address, uint64_t count, uint64_t filled);
bool fetch_message(struct fetcher *fetcher, uint64_t address, bool receives);
bool fetch_messages(struct fetcher *fetcher, uint64_t address, uint64_t count, bool receives);
