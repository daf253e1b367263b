/* uthash as this project configures it. Include this, not <uthash.h>. */
#pragma once

#include <string.h>

#include "base/util.h"

/* Not for storing: the value may change between versions. */
static inline uint32_t hash_bytes(const void *data, size_t size)
{
	const char *next = data;
	uint64_t hash = size;
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		memcpy(&word, next, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
		hash ^= hash >> 29;
	}
	for (word = 0; size; size--)
		word = word << 8 | (uint8_t)next[size - 1];
	hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
	hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93U;
	return (uint32_t)(hash >> 32);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes(key, size))
#define uthash_fatal(message) out_of_memory()

#include <uthash.h>
#include <utlist.h>

/* Empties a table, passing each element to `release`. */
#define HASH_RELEASE(head, release)                                                                \
	do {                                                                                       \
		__typeof__(head) element_ = (head);                                                \
		HASH_CLEAR(hh, head);                                                              \
		while (element_) {                                                                 \
			__typeof__(head) next_ = element_->hh.next;                                \
			release(element_);                                                         \
			element_ = next_;                                                          \
		}                                                                                  \
	} while (0)
