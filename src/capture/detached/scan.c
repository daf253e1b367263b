#include "capture/detached/scan.h"

#include "base/hash.h"
#include "tracee/memory.h"

/* Larger ranges are the heaps of compilers such as V8's and HotSpot's, which make no calls. */
enum { MAX_GENERATED = 16 << 20, MAX_SEGMENT = 1 << 30 };

void code_scanner_deinit(struct code_scanner *scanner)
{
	while (scanner->scans) {
		struct segment_scan *scan = scanner->scans;

		scanner->scans = scan->next;
		free(scan->sites);
		free(scan);
	}
	judge_free(scanner->judge);
}

const struct segment_scan *scan_segment(struct code_scanner *scanner,
					const struct code_segment *segment,
					const struct mapping *mapping,
					const struct patches *patches)
{
	size_t size = segment->end - segment->start;
	AUTO_FREE uint8_t *code = size <= MAX_SEGMENT ? xmalloc(size) : NULL;

	if (!scanner->judge)
		scanner->judge = judge_new();
	if (!code || !scanner->judge ||
	    memory_read(segment->tid, segment->start, code, size) < size)
		return NULL;
	patches_unedit(patches, segment->start, code, size);

	struct segment_scan wanted = {
		.key = {mapping->device, mapping->inode, size, hash_bytes(code, size)}};

	for (const struct segment_scan *scan = scanner->scans; scan; scan = scan->next)
		if (memcmp(&scan->key, &wanted.key, sizeof(scan->key)) == 0)
			return scan;

	struct segment_scan *scan = NEW(struct segment_scan);

	*scan = wanted;
	scan->obstacle = finder_find_sites(scanner->judge, scan, segment, code);
	LL_PREPEND(scanner->scans, scan);
	return scan;
}

bool scan_generated_code(pid_t tid, uint64_t start, uint64_t end, const struct patches *patches,
			 struct call_search search)
{
	if (end <= start || end - start > MAX_GENERATED)
		return false;

	AUTO_FREE uint8_t *code = xmalloc(end - start);
	size_t size = memory_read(tid, start, code, end - start);

	for (size_t at = 0; (at = finder_next_generated(code, size, at, search)) < size; at++)
		if (!patches_arena_at(patches, start + at))
			return true;
	return false;
}
