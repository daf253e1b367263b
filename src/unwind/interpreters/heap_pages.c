#include "unwind/interpreters/heap_pages.h"

#include "tracee/memory.h"
#include "tracee/memory_batch.h"

enum { PROBES = 6 };

/* The first of a few slots that has this page or is free, or else the last of them. */
static struct heap_page *slot_for(struct heap_pages *heap, uint64_t start)
{
	size_t slot = start / HEAP_PAGE_SIZE % HEAP_PAGES;
	struct heap_page *page = &heap->pages[slot];

	for (size_t i = 1;
	     i < PROBES && page->walk_number == heap->walk_number && page->start != start; i++)
		page = &heap->pages[(slot + i * i) % HEAP_PAGES];
	return page;
}

static void claim(const struct heap_pages *heap, struct heap_page *page, uint64_t start)
{
	page->walk_number = heap->walk_number;
	page->start = start;
	page->readable = true;
	page->used = false;
}

/* A thread's next stack mostly needs the pages that its last one did, so one call reads them. */
static void read_ahead(struct heap_pages *heap)
{
	struct heap_page *pages[HEAP_PAGES_AHEAD];
	struct iovec from[HEAP_PAGES_AHEAD] = {0};
	struct iovec into[HEAP_PAGES_AHEAD] = {0};
	size_t count = heap->used_count;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++) {
		pages[i] = slot_for(heap, heap->used[i]);
		claim(heap, pages[i], heap->used[i]);
		from[i] = (struct iovec){(void *)heap->used[i], HEAP_PAGE_SIZE};
		into[i] = (struct iovec){pages[i]->bytes, HEAP_PAGE_SIZE};
	}
	for (size_t i = memory_read_batch(heap->tid, from, into, count) / HEAP_PAGE_SIZE; i < count;
	     i++)
		pages[i]->walk_number = 0;
}

const uint8_t *heap_pages_get(struct heap_pages *heap, pid_t tid, uint64_t walk_number,
			      uint64_t start)
{
	if (heap->walk_number != walk_number) {
		heap->walk_number = walk_number;
		if (heap->tid == tid)
			read_ahead(heap);
		heap->tid = tid;
		heap->used_count = 0;
	}

	struct heap_page *page = slot_for(heap, start);

	if (page->walk_number != walk_number || page->start != start) {
		claim(heap, page, start);
		page->readable =
			memory_read(tid, start, page->bytes, HEAP_PAGE_SIZE) == HEAP_PAGE_SIZE;
	}
	if (!page->readable)
		return NULL;
	if (!page->used && heap->used_count < HEAP_PAGES_AHEAD)
		heap->used[heap->used_count++] = start;
	page->used = true;
	return page->bytes;
}
