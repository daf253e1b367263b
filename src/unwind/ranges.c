#include "unwind/ranges.h"

enum {
	DIGIT_BITS = 8,
	DIGITS = 1 << DIGIT_BITS,
	MAX_NESTED = 16, /* how many ranges a larger one may enclose and still be found */
};

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
	if (ranges->count == ranges->capacity) {
		ranges->capacity = MAX(2 * ranges->capacity, 64);
		ranges->items =
			xreallocarray(ranges->items, ranges->capacity, sizeof(struct range));
	}
	ranges->items[ranges->count++] = (struct range){start, end, value};
}

static void sort_by_digit(struct range *to, const struct range *from, size_t count, unsigned shift)
{
	size_t place[DIGITS + 1] = {0};

	for (size_t i = 0; i < count; i++)
		place[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		place[digit] += place[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[place[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/* A radix sort: with qsort(), sorting symbols is the largest cost of a short run. */
void ranges_sort(struct ranges *ranges)
{
	if (ranges->count < 2)
		return;

	struct range *spare = xreallocarray(NULL, ranges->count, sizeof(*spare));
	uint64_t differing = 0;

	for (size_t i = 0; i < ranges->count; i++)
		differing |= ranges->items[i].start ^ ranges->items[0].start;
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		struct range *sorted = spare;

		sort_by_digit(sorted, ranges->items, ranges->count, shift);
		spare = ranges->items;
		ranges->items = sorted;
	}
	ranges->capacity = ranges->count;
	free(spare);
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0;
	size_t high = ranges->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= MIN(low, MAX_NESTED); back++)
		if (address < ranges->items[low - back].end)
			return &ranges->items[low - back];
	return NULL;
}

void ranges_deinit(struct ranges *ranges)
{
	free(ranges->items);
	*ranges = (struct ranges){0};
}
