/* Address ranges that are collected once, sorted once, and then searched. Zero-initialise. */
#pragma once

#include "base/util.h"

struct range {
	uint64_t start, end;
	uint64_t value;
};

struct ranges {
	struct range *items;
	size_t count, capacity;
};

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);
/* By start. Ranges that start together stay in the order in which they were added. */
void ranges_sort(struct ranges *ranges);
/* The last range that holds the address, or NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
void ranges_deinit(struct ranges *ranges);
