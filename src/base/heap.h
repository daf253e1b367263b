/* A binary heap of pointers, to merge sources by time. The first item comes before all others. */
#pragma once

#include "base/util.h"

typedef bool heap_order(const void *a, const void *b);

/* Restores the order after the item at `place` has changed. */
static inline void heap_sift_down(void **heap, size_t count, size_t place, heap_order *comes_before)
{
	for (size_t child; (child = 2 * place + 1) < count; place = child) {
		void *item = heap[place];

		child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
		if (comes_before(item, heap[child]))
			return;
		heap[place] = heap[child];
		heap[child] = item;
	}
}

static inline void heap_build(void **heap, size_t count, heap_order *comes_before)
{
	for (size_t i = count / 2; i > 0; i--)
		heap_sift_down(heap, count, i - 1, comes_before);
}
