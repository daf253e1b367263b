#include "capture/recorder/sites.h"

#include <string.h>

#include "capture/recorder/resident/layout.h"
#include "tracee/memory.h"

void patches_copy(struct patches *to, const struct patches *from)
{
	*to = (struct patches){.arena_count = from->arena_count, .site_count = from->site_count};
	if (from->arena_count)
		memcpy(GROW(to->arenas, to->arena_capacity, from->arena_count), from->arenas,
		       from->arena_count * sizeof(*from->arenas));
	if (from->site_count)
		memcpy(GROW(to->sites, to->site_capacity, from->site_count), from->sites,
		       from->site_count * sizeof(*from->sites));
}

void patches_deinit(struct patches *patches)
{
	free(patches->arenas);
	free(patches->sites);
	*patches = (struct patches){0};
}

void patches_add_arena(struct patches *patches, uint64_t base)
{
	GROW(patches->arenas, patches->arena_capacity, patches->arena_count + 1);
	patches->arenas[patches->arena_count++].base = base;
}

struct stub_arena *patches_arena(const struct patches *patches, uint64_t ip)
{
	for (size_t i = 0; i < patches->arena_count; i++)
		if (llabs((int64_t)(ip - patches->arenas[i].base)) < JUMP_REACH + ARENA_SIZE)
			return &patches->arenas[i];
	return NULL;
}

struct stub_arena *patches_arena_at(const struct patches *patches, uint64_t address)
{
	for (size_t i = 0; i < patches->arena_count; i++)
		if (address - patches->arenas[i].base < ARENA_SIZE)
			return &patches->arenas[i];
	return NULL;
}

bool arena_is_free(const struct stub_arena *arena, uint64_t address)
{
	uint64_t cell = (address - arena->base) / STUB_SIZE;

	return cell < ARENA_SIZE / STUB_SIZE && !(arena->used[cell / 8] >> cell % 8 & 1);
}

uint64_t arena_next_free(const struct stub_arena *arena, uint64_t address)
{
	for (; address < arena->base + ARENA_SIZE; address += STUB_SIZE)
		if (arena_is_free(arena, address))
			return address;
	return 0;
}

static void occupy(struct stub_arena *arena, uint64_t address)
{
	uint64_t cell = (address - arena->base) / STUB_SIZE;

	arena->used[cell / 8] |= 1U << cell % 8;
}

void patches_add(struct patches *patches, const struct patch_site *site)
{
	struct stub_arena *arena = patches_arena_at(patches, site->stub);

	occupy(arena, site->stub);
	occupy(arena, site->stub + STUB_SIZE - 1);
	if (site->neighbour.size) {
		occupy(arena, site->neighbour.to);
		occupy(arena, site->neighbour.to + site->neighbour.size + JUMP_SIZE - 1);
	}
	GROW(patches->sites, patches->site_capacity, patches->site_count + 1);
	patches->sites[patches->site_count++] = *site;
}

const struct patch_site *patches_site(const struct patches *patches, uint64_t ip)
{
	for (size_t i = 0; i < patches->site_count; i++)
		if (patches->sites[i].ip == ip)
			return &patches->sites[i];
	return NULL;
}

bool patches_within(const struct patches *patches, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < patches->site_count; i++)
		if (edit_within(&patches->sites[i].edits[0], start, size) ||
		    edit_within(&patches->sites[i].edits[1], start, size))
			return true;
	return false;
}

void patches_unedit(const struct patches *patches, uint64_t start, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < patches->site_count; i++) {
		for (size_t k = ARRAY_SIZE(patches->sites[i].edits); k--;) {
			const struct code_edit *edit = &patches->sites[i].edits[k];

			for (size_t at = 0; at < edit->size; at++) {
				uint64_t offset = edit->address + at - start;

				if (offset < size && bytes[offset] == edit->after[at])
					bytes[offset] = edit->before[at];
			}
		}
	}
}

/* Other code may have been mapped there since, with an instruction of its own at the hop. */
static bool is_at_hop(const struct patch_site *site, pid_t tid, uint64_t ip)
{
	const struct code_edit *edit = &site->edits[0];
	uint8_t now[MAX_EDIT];

	return site->hop && ip == site->hop && edit->size &&
	       memory_read(tid, edit->address, now, edit->size) == edit->size &&
	       memcmp(now, edit->after, edit->size) == 0;
}

static bool locate_in_copy(const struct moved_code *moved, uint64_t ip, struct code_place *place)
{
	*place = (struct code_place){moved->from + (ip - moved->to), ip == moved->to ? ip : 0};
	return moved->size && ip - moved->to <= moved->size;
}

bool patches_locate(const struct patches *patches, pid_t tid, uint64_t ip, struct code_place *place)
{
	for (size_t i = 0; i < patches->site_count; i++) {
		const struct patch_site *site = &patches->sites[i];

		if (locate_in_copy(&site->lead, ip, place) ||
		    locate_in_copy(&site->neighbour, ip, place))
			return true;
		*place = (struct code_place){site->ip, 0};
		if (ip == site->stub + STUB_DONE)
			return true;
		*place = (struct code_place){site->ip - SYSCALL_SIZE, site->stub + STUB_FALLBACK};
		if (ip - site->stub <= STUB_FALLBACK || is_at_hop(site, tid, ip))
			return true;
	}
	return false;
}
