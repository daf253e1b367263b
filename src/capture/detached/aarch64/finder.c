/*
 * Instructions are aligned words, so there is no doubt about where they start. But linkers put
 * read-only data into the segment of the code, and hand-written code keeps constants among its
 * instructions. Patching either would corrupt the program, so a site needs proof that it is code.
 */
#include "capture/detached/finder.h"

#include <string.h>
#include <sys/syscall.h>

#include "capture/detached/resident/mailbox.h"
#include "event/event.h"
#include "tracee/aarch64.h"

/* In instructions. */
enum { LOOK_BACK = 24, NEIGHBOURS = 16, LONGEST_RUN = 128, TABLE_REACH = 8192 };
enum { NUMBER_REGISTER = 8, MAX_NUMBER = 1024 };

#define NOP UINT32_C(0xd503201f)
#define RETURN UINT32_C(0xd65f03c0)

/* All offsets below count instructions. */
struct code_words {
	const uint8_t *bytes;
	size_t count;
};

/* What refers to a word. */
enum { IS_BRANCHED_TO = 1, IS_LOADED = 2, STARTS_FUNCTION = 4 };

struct references {
	uint8_t *kinds;
	size_t code_start, code_end; /* all between these is taken to be code, or its constants */
};

/* Nothing has to be kept between scans. */
struct judge *judge_new(void)
{
	return xmalloc(1);
}

void judge_free(struct judge *judge)
{
	free(judge);
}

static uint32_t word_at(struct code_words code, size_t at)
{
	uint32_t word = 0;

	if (at < code.count)
		memcpy(&word, code.bytes + at * sizeof(word), sizeof(word));
	return word;
}

/* The kernel ignores the instruction's operand. */
static bool is_call(uint32_t word)
{
	return (word & 0xffe0001f) == AARCH64_SVC_0;
}

/* b, br, ret and their signed forms, or brk. */
static bool ends_run(uint32_t word)
{
	return word >> 26 == 0x05 || (word >> 25 == 0x6b && !(word >> 21 & 1)) ||
	       word >> 21 == 0x6a1;
}

/* bl or blr. */
static bool calls_function(uint32_t word)
{
	return word >> 26 == 0x25 || (word >> 25 == 0x6b && word >> 21 & 1);
}

/* The groups that compilers write around a system call: neither reserved ones, nor SVE or SME. */
static bool is_ordinary(uint32_t word)
{
	return (word >> 25 & 0xf) > 3 && word != UINT32_MAX;
}

static size_t displaced(size_t at, uint32_t word, unsigned first_bit, unsigned bits)
{
	return at + (size_t)((int32_t)(word << (32 - first_bit - bits)) >> (32 - bits));
}

/* SIZE_MAX unless it is a direct branch. */
static size_t branch_target(uint32_t word, size_t at)
{
	if ((word >> 26 & 0x1f) == 0x05) /* b, bl */
		return displaced(at, word, 0, 26);
	if (word >> 24 == 0x54 || (word >> 25 & 0x3f) == 0x1a) /* b.cond, cbz, cbnz */
		return displaced(at, word, 5, 19);
	if ((word >> 25 & 0x3f) == 0x1b) /* tbz, tbnz */
		return displaced(at, word, 5, 14);
	return SIZE_MAX;
}

/* How many words a load of a literal reads, or 0 for any other instruction. */
static size_t literal_size(uint32_t word)
{
	static const uint8_t sizes[2][4] = {{1, 2, 1, 0}, {1, 2, 4, 0}};

	return (word & 0x3b000000) == 0x18000000 ? sizes[word >> 26 & 1][word >> 30] : 0;
}

/* Past the first instruction that ends a run, and that no conditional branch has skipped. */
static size_t end_of_function(struct code_words code, size_t start)
{
	size_t at = start;

	for (size_t reach = start; start && at <= reach && is_ordinary(word_at(code, at)); at++) {
		uint32_t word = word_at(code, at);
		size_t target = branch_target(word, at);

		if (ends_run(word))
			continue;
		reach = MAX(reach, at + 1);
		if (!calls_function(word) && target < code.count)
			reach = MAX(reach, target);
	}
	return at;
}

/* Data reads as instructions too, so what only data could do must never hide a site. */
static struct references find_references(struct code_words code)
{
	struct references found = {xcalloc(code.count + 4, 1), SIZE_MAX, 0};

	for (size_t at = 0; at < code.count; at++) {
		uint32_t word = word_at(code, at);
		size_t target = branch_target(word, at);
		size_t literal = displaced(at, word, 5, 19);

		for (size_t i = 0; literal < code.count && i < literal_size(word); i++)
			found.kinds[literal + i] |= IS_LOADED;
		if (target >= code.count)
			continue;
		found.kinds[target] |= IS_BRANCHED_TO;

		uint32_t before = word_at(code, target - 1);

		/* A call that ends the thread may be a function's last instruction. */
		if (calls_function(word) &&
		    (before == RETURN || before == NOP || before == AARCH64_SVC_0)) {
			found.kinds[target] |= STARTS_FUNCTION;
			found.code_start = MIN(found.code_start, target);
			found.code_end = MAX(found.code_end, target);
		}
	}
	found.code_end = end_of_function(code, found.code_end);
	/* Whatever that code calls is code too. */
	for (size_t at = found.code_start; at < found.code_end; at++)
		if (calls_function(word_at(code, at)))
			found.code_start =
				MIN(found.code_start, branch_target(word_at(code, at), at));
	return found;
}

/* Errs towards yes: any field that could name a register that is written counts. */
static bool may_change_number(uint32_t word)
{
	bool is_transfer = (word >> 25 & 5) == 4;

	return ends_run(word) || calls_function(word) || !is_ordinary(word) ||
	       (word & 31) == NUMBER_REGISTER ||
	       (is_transfer &&
		((word >> 5 & 31) == NUMBER_REGISTER || (word >> 10 & 31) == NUMBER_REGISTER ||
		 (word >> 16 & 31) == NUMBER_REGISTER));
}

static struct site_facts study_approach(struct code_words code, size_t at)
{
	for (size_t back = 1; back <= MIN(at, (size_t)LOOK_BACK); back++) {
		uint32_t word = word_at(code, at - back);
		uint32_t number = word >> 5 & 0xffff;

		/* movz x8 or w8, without a shift */
		if ((word & 0x7fe0001f) == (0x52800000 | NUMBER_REGISTER) && number < MAX_NUMBER)
			return (struct site_facts){.number = (int)number,
						   .number_at = (uint8_t)(back * SYSCALL_SIZE)};
		if (may_change_number(word))
			break;
	}
	return (struct site_facts){.number = NONE};
}

/* Whether the instructions from where a branch leads, or from a function's start, run into it. */
static bool is_reached(struct code_words code, const struct references *references, size_t at,
		       uint8_t kind)
{
	for (size_t back = 0; back <= MIN(at, (size_t)LONGEST_RUN); back++) {
		uint32_t word = word_at(code, at - back);

		if (back && (ends_run(word) || !is_ordinary(word)))
			return false;
		if (references->kinds[at - back] & kind)
			return true;
	}
	return false;
}

/* A quarter of all words are odd, as are small numbers; in code hardly any. */
static bool looks_like_code(struct code_words code, size_t at)
{
	size_t before = 0;
	size_t after = 0;

	while (before < MIN(at, (size_t)NEIGHBOURS) && is_ordinary(word_at(code, at - before - 1)))
		before++;
	/* What follows a function may be anything, and so may what comes before it. */
	while (after < NEIGHBOURS && !ends_run(word_at(code, at + after)) &&
	       is_ordinary(word_at(code, at + after + 1)))
		after++;
	return (after == NEIGHBOURS || ends_run(word_at(code, at + after))) &&
	       (before == NEIGHBOURS || word_at(code, at + after) == RETURN);
}

static enum site_verdict judge_site(struct code_words code, const struct references *references,
				    size_t at, bool has_unwind_entry, bool loads_number)
{
	bool is_plain = word_at(code, at) == AARCH64_SVC_0;
	bool is_amid_code = at >= references->code_start && at < references->code_end;

	/* A constant follows the end of some code, or other constants. */
	if (references->kinds[at] & IS_LOADED && !loads_number &&
	    !is_reached(code, references, at, STARTS_FUNCTION) &&
	    (ends_run(word_at(code, at - 1)) || references->kinds[at - 1] & IS_LOADED))
		return NO_SITE;
	if (is_reached(code, references, at, STARTS_FUNCTION))
		return IS_SITE;
	/* An unwind entry may take in a function's constants. */
	if (has_unwind_entry)
		return loads_number || is_reached(code, references, at, IS_BRANCHED_TO)
			       ? IS_SITE
			       : MAY_BE_SITE;
	if (!loads_number && !(is_plain && looks_like_code(code, at)))
		return is_plain && is_amid_code && is_reached(code, references, at, IS_BRANCHED_TO)
			       ? MAY_BE_SITE
			       : NO_SITE;
	/* Read-only data, which may hold the templates of a compiler, lies before or after the
	 * code. */
	return is_amid_code ? IS_SITE : MAY_BE_SITE;
}

static bool is_constant(const struct references *references, size_t at, struct site_facts facts)
{
	for (size_t back = 0; back < facts.number_at / SYSCALL_SIZE; back++)
		if (references->kinds[at - back] & IS_BRANCHED_TO)
			return false;
	return facts.number != NONE;
}

/* A table of jumps may lead anywhere in its function, also past the loading of a number. */
static bool has_computed_jump(struct code_words code, const struct code_segment *segment, size_t at,
			      uint64_t function)
{
	for (size_t i = at - MIN(at, (size_t)TABLE_REACH); function && i < at + TABLE_REACH; i++)
		if ((word_at(code, i) & 0xfffffc1f) == 0xd61f0000 && /* br */
		    segment_function_at(segment, segment->start + i * SYSCALL_SIZE) == function)
			return true;
	return false;
}

static size_t find_call(struct code_words code, size_t from)
{
	while (from < code.count && !is_call(word_at(code, from)))
		from++;
	return from;
}

const char *finder_find_sites(struct judge *judge UNUSED, struct segment_scan *scan,
			      const struct code_segment *segment, const uint8_t *code)
{
	size_t skipped = -segment->start % SYSCALL_SIZE;
	size_t size = segment->end - segment->start;
	struct code_words words = {code + skipped, (size - MIN(size, skipped)) / SYSCALL_SIZE};
	size_t at = find_call(words, 0);

	if (at == words.count)
		return NULL;

	struct references references = find_references(words);
	AUTO_FREE uint8_t *kinds UNUSED = references.kinds;
	uint64_t first;
	uint64_t last;

	if (segment_outer_functions(segment, &first, &last)) {
		references.code_start =
			MIN(references.code_start,
			    (MAX(first, segment->start) - segment->start) / SYSCALL_SIZE);
		references.code_end =
			MAX(references.code_end,
			    (MAX(last, segment->start) - segment->start) / SYSCALL_SIZE);
	}

	for (; at < words.count; at = find_call(words, at + 1)) {
		struct scanned_site site = {.offset = skipped + at * SYSCALL_SIZE,
					    .facts = study_approach(words, at)};
		uint64_t function = segment_function_at(segment, segment->start + site.offset);

		if (function >= segment->start)
			references.kinds[(function - segment->start) / SYSCALL_SIZE] |=
				IS_BRANCHED_TO;

		enum site_verdict verdict =
			judge_site(words, &references, at, function, site.facts.number != NONE);

		site.is_constant = is_constant(&references, at, site.facts) &&
				   !has_computed_jump(words, segment, at, function);
		scan->obstacle_at = site.offset;
		/* Unwinders have a copy of the way back from a handler, which needs no patch. */
		if (verdict == NO_SITE ||
		    (verdict == MAY_BE_SITE && site.facts.number == SYS_rt_sigreturn))
			continue;
		if (verdict == MAY_BE_SITE)
			return "it has bytes that may or may not be a system call";
		GROW(scan->sites, scan->capacity, scan->count + 1);
		scan->sites[scan->count++] = site;
	}
	return NULL;
}

size_t finder_next_generated(const uint8_t *code, size_t size, size_t from,
			     struct call_search search)
{
	struct code_words words = {code, size / SYSCALL_SIZE};

	for (size_t at = (from + SYSCALL_SIZE - 1) / SYSCALL_SIZE;
	     (at = find_call(words, at)) < words.count; at++) {
		int number = study_approach(words, at).number;

		if (number == NONE ? !search.needs_number && word_at(words, at) == AARCH64_SVC_0 &&
					     looks_like_code(words, at)
				   : number < WANTED_NUMBERS && search.is_wanted[number])
			return at * SYSCALL_SIZE;
	}
	return size;
}

/* A thread may exit when its stack is gone or has a new owner, and needs no registers back. */
void finder_adapt_stub(struct patch_plan *plan, const struct scanned_site *site)
{
	bool spills = !site->is_constant ||
		      (site->facts.number != SYS_exit && site->facts.number != SYS_exit_group);
	uint64_t stub = plan->site.stub;
	const uint32_t load_x14_x15 = spills ? 0xa9413fee : NOP;
	const uint32_t pop_x16_x17 = spills ? 0xa8c347f0 : 0x9100c3ff; /* or only add to sp */
	const uint32_t code[] = {
		spills ? SPILLS : 0xd100c3ff, /* or only subtract from sp */
		spills ? 0xa9013fee : NOP,    /* stp x14, x15, [sp, SPILL_X14_X15] */
		0x10000070,		      /* adr x16, WAY_DECLINED */
		0x58000131,		      /* ldr x17, STUB_RECORDER */
		0xd61f0220,		      /* br x17 */
		[WAY_DECLINED / 4] = load_x14_x15,
		pop_x16_x17,
		[STUB_FALLBACK / 4] = AARCH64_SVC_0,
		[STUB_DONE / 4] = aarch64_branch(stub + STUB_DONE, plan->site.ip),
		[WAY_RECORDED / 4] = load_x14_x15,
		pop_x16_x17,
		[WAY_END / 4] = aarch64_branch(stub + WAY_END, plan->site.ip),
	};

	memcpy(plan->stub, code, sizeof(code));
}

uint64_t finder_dictated_arena(uint64_t ip UNUSED)
{
	return 0;
}

bool finder_can_spare(pid_t tid UNUSED, uint64_t call UNUSED)
{
	return false;
}
