#include "capture/detached/scan.h"

#include "base/hash.h"
#include "capture/detached/resident/mailbox.h"
#include "event/event.h"
#include "tracee/memory.h"

/* Larger ranges are the heaps of compilers such as V8's and HotSpot's, which make no calls. */
enum { MAX_GENERATED = 16 << 20, MAX_SEGMENT = 1 << 30 };
enum { LOAD_NUMBER = 0xb8 };

static const uint8_t call_instruction[] = {0x0f, 0x05};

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

/* Returns `size` if there is none. */
static size_t find_pair(const uint8_t *code, size_t size, size_t from, const void *pair)
{
	const uint8_t *found = from < size ? memmem(code + from, size - from, pair, 2) : NULL;

	return found ? (size_t)(found - code) : size;
}

/* Where a direct branch would lead if its opcode were at `at`; SIZE_MAX if that is none. */
static size_t branch_target(const uint8_t *code, size_t at)
{
	uint8_t first = code[at];
	int32_t distance;

	if (first == 0xeb || first >> 4 == 7 || first >> 2 == 0xe0 >> 2)
		return at + 2 + (size_t)(int8_t)code[at + 1];
	if (first != 0xe8 && first != 0xe9 && (first >> 4 != 8 || code[at - 1] != 0x0f))
		return SIZE_MAX;
	memcpy(&distance, code + at + 1, sizeof(distance));
	return at + JUMP_SIZE + (size_t)distance;
}

static bool has_bit(const uint8_t *bits, size_t index)
{
	return bits[index / 8] >> index % 8 & 1;
}

/* Only the few bytes that could be a branch to one of a site's last instructions are decoded. */
static void note_branches(struct judge *judge, struct segment_scan *scan, const uint8_t *code,
			  size_t size)
{
	AUTO_FREE uint8_t *is_unreached = xcalloc(size / 8 + 1, 1);
	struct scanned_site *end = scan->sites + scan->count;

	for (const struct scanned_site *site = scan->sites; site < end; site++)
		for (uint32_t left = site->facts.starts; left; left &= left - 1) {
			size_t start = site->offset - (size_t)__builtin_ctz(left);

			is_unreached[start / 8] |= 1U << start % 8;
		}
	for (size_t at = 1; at + JUMP_SIZE <= size; at++) {
		size_t target = branch_target(code, at);

		if (target < size && has_bit(is_unreached, target) &&
		    judge_may_branch(judge, code, size, at))
			is_unreached[target / 8] &= ~(1U << target % 8);
	}
	for (struct scanned_site *site = scan->sites; site < end; site++) {
		for (uint32_t left = site->facts.starts; left; left &= left - 1) {
			site->straight = (uint8_t)__builtin_ctz(left);
			if (!has_bit(is_unreached, site->offset - site->straight))
				break;
		}
		site->is_constant =
			site->facts.number != NONE && site->facts.number_at <= site->straight;
	}
}

static enum site_verdict judge_at(struct code_scanner *scanner, const struct code_segment *segment,
				  const uint8_t *code, size_t at, struct site_facts *facts)
{
	uint64_t function = segment_function_at(segment, segment->start + at);

	return judge_site(scanner->judge, code, segment->end - segment->start, at,
			  function ? (int64_t)(function - segment->start) : NONE, facts);
}

/* wrgsbase: f3, perhaps REX, 0f ae, and a register. */
static size_t find_gs_write(const uint8_t *code, size_t size)
{
	for (size_t at = 2; (at = find_pair(code, size, at, "\x0f\xae")) + 2 < size; at++)
		if (code[at + 2] >> 3 == 0xd8 >> 3 &&
		    (code[at - 1] == 0xf3 || (code[at - 2] == 0xf3 && code[at - 1] >> 4 == 4)))
			return at;
	return size;
}

static const char *find_sites(struct code_scanner *scanner, struct segment_scan *scan,
			      const struct code_segment *segment, const uint8_t *code)
{
	size_t size = segment->end - segment->start;
	struct site_facts facts;

	scan->obstacle_at = find_gs_write(code, size);
	if (scan->obstacle_at < size)
		return "it has code that sets %gs";
	for (size_t at = 0; (at = find_pair(code, size, at, "\xcd\x80")) < size; at++) {
		scan->obstacle_at = at;
		if (judge_at(scanner, segment, code, at, &facts) != NO_SITE)
			return "it has code that makes 32-bit calls";
	}
	for (size_t at = 0; (at = find_pair(code, size, at, call_instruction)) < size; at++) {
		enum site_verdict verdict = judge_at(scanner, segment, code, at, &facts);

		scan->obstacle_at = at;
		if (verdict == MAY_BE_SITE)
			return "it has bytes that may or may not be a system call";
		if (verdict == NO_SITE)
			continue;
		GROW(scan->sites, scan->capacity, scan->count + 1);
		scan->sites[scan->count++] = (struct scanned_site){.offset = at, .facts = facts};
	}
	if (scan->count)
		note_branches(scanner->judge, scan, code, size);
	return NULL;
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
	scan->obstacle = find_sites(scanner, scan, segment, code);
	LL_PREPEND(scanner->scans, scan);
	return scan;
}

/* Such code has data in it and no known starts, so only the usual forms of a call are looked for.
 */
static bool looks_like_call(const uint8_t *code, size_t size, size_t at, const uint8_t *is_wanted)
{
	/* The second is the last byte before the number in the wide form of that instruction. */
	enum { RETURN = 0xc3, LOAD_TO_RAX = 0xc0 };
	uint32_t number = UINT32_MAX;

	if (at >= JUMP_SIZE &&
	    (code[at - JUMP_SIZE] == LOAD_NUMBER || code[at - JUMP_SIZE] == LOAD_TO_RAX))
		memcpy(&number, code + at - sizeof(number), sizeof(number));
	if (number < WANTED_NUMBERS)
		return is_wanted[number];
	/* Its number comes from a register. */
	return at + SYSCALL_SIZE < size && code[at + SYSCALL_SIZE] == RETURN;
}

bool scan_generated_code(pid_t tid, uint64_t start, uint64_t end, const struct patches *patches,
			 const uint8_t *is_wanted)
{
	if (end <= start || end - start > MAX_GENERATED)
		return false;

	AUTO_FREE uint8_t *code = xmalloc(end - start);
	size_t size = memory_read(tid, start, code, end - start);

	for (size_t at = 0; (at = find_pair(code, size, at, call_instruction)) < size; at++)
		if (!patches_arena_at(patches, start + at) &&
		    looks_like_call(code, size, at, is_wanted))
			return true;
	return false;
}
