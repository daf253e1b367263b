/* Synthetic file contents, which no file system or disk can compress away. */
#pragma once

#include <string.h>

#include "base/util.h"

/* Fills whole words. Each call with the same `state` gives new bytes. */
static inline void fill_noise(void *data, size_t size, uint64_t *state)
{
	uint64_t count = *state;

	for (char *next = data; size >= sizeof(count); size -= sizeof(count)) {
		uint64_t word = count += 0x9e3779b97f4a7c15U;

		word = (word ^ word >> 32) * 0xd6e8feb86659fd93U;
		next = mempcpy(next, &word, sizeof(word));
	}
	*state = count;
}
