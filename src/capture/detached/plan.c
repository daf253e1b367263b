#include "capture/detached/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/hash.h"
#include "capture/detached/resident/mailbox.h"
#include "tracee/memory.h"

enum { LOWEST_ADDRESS = 0x10000 };
/* The room that the main stack is left to grow in. */
#define STACK_ROOM (UINT64_C(1) << 30)

struct planning {
	struct planner *planner;
	struct journal_copy *journal;
	const struct mappings *mappings;
	int memory;
	struct code_segment segment;
	const struct segment_scan *scan;
};

/* The calls of the vdso only read clocks and the like. */
static bool is_programs_code(const struct mapping *mapping)
{
	return mapping->executable && mapping->start != JOURNAL_BASE &&
	       strcmp(mapping->path, "[vdso]") != 0 && strcmp(mapping->path, "[vsyscall]") != 0;
}

uint64_t plan_digest(const struct mappings *mappings)
{
	uint64_t digest = 0;

	for (const struct mapping *next = mappings->items; next < mappings->items + mappings->count;
	     next++) {
		const uint64_t facts[] = {digest, next->start, next->end, next->inode,
					  next->writable};

		if (next->executable && next->header && !next->shared)
			digest = hash_bytes(facts, sizeof(facts));
	}
	return digest;
}

static bool needs_patch(const struct planner *planner, const struct scanned_site *site)
{
	int number = site->facts.number;

	return !site->is_constant || number == SYS_rt_sigaction ||
	       (number < WANTED_NUMBERS && planner->is_wanted[number]);
}

static bool is_in_reach(uint64_t arena, uint64_t ip)
{
	return llabs((int64_t)(ip - arena)) < JUMP_REACH - ARENA_SIZE;
}

/* Whether an arena can be mapped there, and would leave the main stack its room. */
static bool is_free(const struct planning *planning, uint64_t arena)
{
	const struct patches *patches = &planning->journal->patches;
	const struct mappings *mappings = planning->mappings;
	size_t index = mappings_position(mappings, arena);
	const struct mapping *next = &mappings->items[index];

	return index < mappings->count && arena >= LOWEST_ADDRESS &&
	       next->start >= arena + (strcmp(next->path, "[stack]") ? ARENA_SIZE : STACK_ROOM) &&
	       !patches_arena_at(patches, arena) &&
	       !patches_arena_at(patches, arena + ARENA_SIZE - 1) &&
	       (arena + ARENA_SIZE <= JOURNAL_BASE || arena >= REGION_BASE + DETACHED_REGION_SIZE);
}

/*
 * The kernel fills the gaps from the top, so the program may take one below its libraries before
 * we do. It takes none between them and the stack. Returns 0 if no gap is in reach.
 */
static uint64_t place_arena(const struct planning *planning, uint64_t ip)
{
	const struct mappings *mappings = planning->mappings;
	uint64_t best = 0;

	for (size_t i = 0; i < mappings->count; i++) {
		const struct mapping *next = &mappings->items[i];
		bool is_stack = i && strcmp(next->path, "[stack]") == 0;
		uint64_t arena = is_stack ? next[-1].end : next->start - ARENA_SIZE;

		while (patches_arena_at(&planning->journal->patches, arena))
			arena += is_stack ? (uint64_t)ARENA_SIZE : -(uint64_t)ARENA_SIZE;
		if (is_in_reach(arena, ip) && is_free(planning, arena) &&
		    (is_stack || arena < ip || !best))
			best = arena;
	}
	return best;
}

/*
 * Go links its programs for aarch64 at the lowest address. Above them the arena could be in the way
 * of a heap, so it goes there only if they have none, and as high as it can. Else returns 0.
 */
static uint64_t place_above(const struct mappings *mappings, uint64_t ip)
{
	for (size_t i = 0; i < mappings->count; i++)
		if (strcmp(mappings->items[i].path, "[heap]") == 0)
			return 0;
	return (ip + JUMP_REACH - JUMP_REACH / 8) / ARENA_SIZE * ARENA_SIZE;
}

/* A lead may start no earlier than `earliest`. So for a moment the byte before counts as edited. */
static bool plan_in(const struct planning *planning, struct stub_arena *arena,
		    struct patch_plan *plan, uint64_t ip, uint64_t earliest)
{
	struct patches *patches = &planning->journal->patches;

	GROW(patches->sites, patches->site_capacity, patches->site_count + 1);
	patches->sites[patches->site_count] =
		(struct patch_site){.edits[0] = {.address = earliest - 1, .size = 1}};

	const struct patches view = {.arenas = arena,
				     .arena_count = 1,
				     .sites = patches->sites,
				     .site_count = patches->site_count + 1,
				     .is_frozen = true};

	return is_in_reach(arena->base, ip) &&
	       patch_plan(plan, &view, planning->segment.tid, ip, planning->segment.start,
			  planning->segment.end);
}

/* Some forms of patch dictate where their stub is, so another arena may do where one does not. */
static bool plan_from(const struct planning *planning, struct patch_plan *plan, uint64_t ip,
		      uint64_t earliest)
{
	struct patches *patches = &planning->journal->patches;

	for (size_t i = 0; i < patches->arena_count; i++)
		if (plan_in(planning, &patches->arenas[i], plan, ip, earliest))
			return true;

	const uint64_t places[] = {place_arena(planning, ip), finder_dictated_arena(ip),
				   place_above(planning->mappings, ip)};

	for (size_t i = 0; i < ARRAY_SIZE(places) && patches->arena_count < JOURNAL_ARENAS; i++) {
		if (is_free(planning, places[i]) &&
		    plan_in(planning, &(struct stub_arena){.base = places[i]}, plan, ip,
			    earliest)) {
			patches_add_arena(patches, places[i]);
			return true;
		}
	}
	return false;
}

/*
 * Where the jump replaces an earlier instruction, the site's own stays. No branch may lead past
 * that jump, and best is a form in which a restart after a signal handler does not either.
 */
static const char *plan_site(const struct planning *planning, const struct scanned_site *site)
{
	uint64_t call = planning->segment.start + site->offset;
	uint64_t ip = call + SYSCALL_SIZE;
	uint8_t repeatable = site->facts.repeatable <= site->straight ? site->facts.repeatable : 0;
	struct journal_site entry = {.code_hash = (uint32_t)planning->scan->key.hash,
				     .sets_actions = site->facts.number == SYS_rt_sigaction};
	struct patch_plan plan;

	if (planning->journal->patches.site_count == JOURNAL_SITES)
		return "it has too many system call sites";
	if (plan_from(planning, &plan, ip, call - repeatable))
		entry.restart = plan.site.lead.size ? plan.site.lead.from : call;
	else if (plan_from(planning, &plan, ip, call - site->straight))
		entry.restart = plan.site.lead.size ? plan.site.stub + STUB_CALL : call;
	else if (finder_can_spare(planning->segment.tid, call))
		return NULL;
	else
		return "one of its system calls has no room for a jump";
	finder_adapt_stub(&plan, site);
	journal_plan(planning->journal, &plan, entry);
	return NULL;
}

static bool has_entry(const struct journal_copy *journal, uint64_t ip)
{
	for (size_t i = 0; i < journal->patches.site_count; i++)
		if (journal->patches.sites[i].ip == ip && journal->patches.sites[i].edits[1].size)
			return true;
	return false;
}

/* An entry that is not in force serves again only for the very same code at the same address. */
static void retire_stale(const struct planning *planning, uint64_t start, uint64_t end)
{
	struct journal_copy *journal = planning->journal;
	const struct segment_scan *scan = planning->scan;

	for (size_t i = 0; i < journal->written_sites; i++) {
		const struct patch_site *site = &journal->entries[i].patch;
		bool is_same = false;

		if (site->ip <= start || site->ip > end)
			continue;
		for (size_t k = 0;
		     scan && journal->entries[i].code_hash == (uint32_t)scan->key.hash &&
		     k < scan->count && !is_same;
		     k++)
			is_same = planning->segment.start + scan->sites[k].offset + SYSCALL_SIZE ==
				  site->ip;
		if (!is_same && !edit_is_in_force(planning->memory, &site->edits[0]) &&
		    !edit_is_in_force(planning->memory, &site->edits[1]))
			journal_retire(journal, i);
	}
}

static const char *plan_segment(struct planning *planning, const struct mapping *mapping)
{
	const struct segment_scan *scan =
		scan_segment(&planning->planner->scanner, &planning->segment, mapping,
			     &planning->journal->patches);
	const char *obstacle = scan ? scan->obstacle : "its code cannot be read";
	uint64_t offset = scan ? scan->obstacle_at : 0;

	planning->scan = scan;
	retire_stale(planning, planning->segment.start, planning->segment.end);
	for (size_t i = 0; !obstacle && i < scan->count; i++) {
		offset = scan->sites[i].offset;
		if (needs_patch(planning->planner, &scan->sites[i]) &&
		    !has_entry(planning->journal, planning->segment.start + offset + SYSCALL_SIZE))
			obstacle = plan_site(planning, &scan->sites[i]);
	}
	if (obstacle)
		snprintf(planning->planner->place, sizeof(planning->planner->place),
			 " (%.64s+%#" PRIx64 ")", basename(mapping->path),
			 planning->segment.start + offset - mapping->header);
	planning->scan = NULL;
	return obstacle;
}

const char *plan_process(struct planner *planner, struct journal_copy *journal, pid_t tid,
			 const struct mappings *mappings)
{
	AUTO_CLOSE int memory = memory_open(tid);
	struct planning planning = {planner, journal, mappings, memory, {0}, NULL};
	const char *obstacle = memory < 0 ? "its memory cannot be opened" : NULL;
	uint64_t done = 0;

	for (const struct mapping *next = mappings->items;
	     !obstacle && next < mappings->items + mappings->count; next++) {
		if (!is_programs_code(next))
			continue;
		if (segment_find(&planning.segment, tid, next)) {
			retire_stale(&planning, done, planning.segment.start);
			obstacle = plan_segment(&planning, next);
			done = planning.segment.end;
		} else if (scan_generated_code(tid, next->start, next->end, &journal->patches,
					       (struct call_search){planner->is_wanted, false})) {
			obstacle = GENERATES_CALLS;
		}
	}
	if (!obstacle)
		retire_stale(&planning, done, UINT64_MAX);
	return obstacle;
}

bool plan_is_outdated(struct planner *planner, const struct journal_copy *journal, pid_t tid,
		      uint64_t start, uint64_t size)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	struct code_segment segment;

	if (!mappings_read(&mappings, tid) || patches_within(&journal->patches, start, size))
		return true;
	for (const struct mapping *next = mappings.items + mappings_position(&mappings, start);
	     next < mappings.items + mappings.count && next->start < start + size; next++) {
		if (!is_programs_code(next))
			continue;
		if (!segment_find(&segment, tid, next)) {
			if (scan_generated_code(tid, MAX(next->start, start),
						MIN(next->end, start + size), &journal->patches,
						(struct call_search){planner->is_wanted, false}))
				return true;
			continue;
		}

		const struct segment_scan *scan =
			scan_segment(&planner->scanner, &segment, next, &journal->patches);

		if (!scan || scan->obstacle)
			return true;
		for (size_t i = 0; i < scan->count; i++)
			if (needs_patch(planner, &scan->sites[i]))
				return true;
	}
	return false;
}
