#include "capture/detached/finder.h"

#include "capture/detached/resident/mailbox.h"
#include "capture/detached/x86_64/judge.h"
#include "event/event.h"
#include "tracee/memory.h"

enum { LOAD_NUMBER = 0xb8 };

static const uint8_t call_instruction[] = {0x0f, 0x05};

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
		    judge_may_branch(judge, code, size, at, target))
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

static enum site_verdict judge_at(struct judge *judge, const struct code_segment *segment,
				  const uint8_t *code, size_t at, struct site_facts *facts)
{
	uint64_t function = segment_function_at(segment, segment->start + at);

	return judge_site(judge, code, segment->end - segment->start, at,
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

const char *finder_find_sites(struct judge *judge, struct segment_scan *scan,
			      const struct code_segment *segment, const uint8_t *code)
{
	size_t size = segment->end - segment->start;
	struct site_facts facts;

	scan->obstacle_at = find_gs_write(code, size);
	if (scan->obstacle_at < size)
		return "it has code that sets %gs";
	for (size_t at = 0; (at = find_pair(code, size, at, "\xcd\x80")) < size; at++) {
		scan->obstacle_at = at;
		if (judge_at(judge, segment, code, at, &facts) != NO_SITE)
			return "it has code that makes 32-bit calls";
	}
	for (size_t at = 0; (at = find_pair(code, size, at, call_instruction)) < size; at++) {
		enum site_verdict verdict = judge_at(judge, segment, code, at, &facts);

		scan->obstacle_at = at;
		if (verdict == MAY_BE_SITE)
			return "it has bytes that may or may not be a system call";
		if (verdict == NO_SITE)
			continue;
		GROW(scan->sites, scan->capacity, scan->count + 1);
		scan->sites[scan->count++] = (struct scanned_site){.offset = at, .facts = facts};
	}
	if (scan->count)
		note_branches(judge, scan, code, size);
	return NULL;
}

/* Such code has data in it and no known starts, so only the usual forms of a call are looked for.
 */
static bool looks_like_call(const uint8_t *code, size_t size, size_t at, struct call_search search)
{
	/* The second is the last byte before the number in the wide form of that instruction. */
	enum { RETURN = 0xc3, LOAD_TO_RAX = 0xc0 };
	uint32_t number = UINT32_MAX;

	if (at >= JUMP_SIZE &&
	    (code[at - JUMP_SIZE] == LOAD_NUMBER || code[at - JUMP_SIZE] == LOAD_TO_RAX))
		memcpy(&number, code + at - sizeof(number), sizeof(number));
	if (number < WANTED_NUMBERS)
		return search.is_wanted[number];
	/* Its number comes from a register. */
	return !search.needs_number && at + SYSCALL_SIZE < size &&
	       code[at + SYSCALL_SIZE] == RETURN;
}

size_t finder_next_generated(const uint8_t *code, size_t size, size_t from,
			     struct call_search search)
{
	size_t at = from;

	while ((at = find_pair(code, size, at, call_instruction)) < size &&
	       !looks_like_call(code, size, at, search))
		at++;
	return at;
}

void finder_adapt_stub(struct patch_plan *plan UNUSED, const struct scanned_site *site UNUSED)
{
}

uint64_t finder_dictated_arena(uint64_t ip)
{
	return (ip + OVERLAP_CALL_DISTANCE + UINT16_MAX / 2) / ARENA_SIZE * ARENA_SIZE;
}

/*
 * musl's clone() has no room where it calls exit, which no thread of pthread_create() reaches:
 * xor %eax,%eax; mov $60,%al; syscall. A thread that ends there is found missing later.
 */
bool finder_can_spare(pid_t tid, uint64_t call)
{
	return memory_read_word(tid, call - sizeof(uint32_t), sizeof(uint32_t)) == 0x3cb0c031;
}
