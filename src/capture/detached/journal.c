#include "capture/detached/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tracee/memory.h"

const uint8_t detached_image[] = {
#include "detached_image.inc"
};
const size_t detached_image_size = sizeof(detached_image);

_Static_assert(sizeof(detached_image) <= IMAGE_SIZE, "the image has outgrown its mapping");

void journal_deinit(struct journal_copy *journal)
{
	patches_deinit(&journal->patches);
	free(journal->entries);
	free(journal->plans);
	*journal = (struct journal_copy){0};
}

static void add_entry(struct journal_copy *journal, const struct journal_site *entry)
{
	GROW(journal->entries, journal->capacity, journal->patches.site_count + 1);
	journal->entries[journal->patches.site_count] = *entry;
	patches_add(&journal->patches, &entry->patch);
}

static bool is_anonymous_code(const struct mappings *mappings, uint64_t start, uint64_t size)
{
	const struct mapping *mapping = mappings_find(mappings, start);

	return mapping && mapping->executable && !mapping->writable && !mapping->path[0] &&
	       mapping->end - start >= size;
}

/* The name is written last, so a tracer that was killed earlier has left none. */
static enum image_state find_image(pid_t tid, const struct mappings *mappings)
{
	static const uint8_t no_name[IMAGE_NAME_SIZE];
	size_t next = mappings_position(mappings, JOURNAL_BASE);
	uint8_t found[sizeof(detached_image)];

	if (next == mappings->count || mappings->items[next].start >= PRIVATE_END)
		return IMAGE_ABSENT;
	if (mappings->items[next].start != JOURNAL_BASE ||
	    !is_anonymous_code(mappings, JOURNAL_BASE, HANDLERS_BASE - JOURNAL_BASE) ||
	    memory_read(tid, RECORDER_BASE, found, sizeof(found)) < sizeof(found))
		return IMAGE_FOREIGN;
	if (memcmp(found, no_name, sizeof(no_name)) == 0)
		return IMAGE_PARTIAL;
	return memcmp(found, detached_image, sizeof(found)) == 0 ? IMAGE_PRESENT : IMAGE_FOREIGN;
}

static bool is_sound(const struct patches *patches, const struct patch_site *site)
{
	const struct stub_arena *arena = patches_arena_at(patches, site->stub);

	return arena && site->stub - arena->base <= ARENA_SIZE - STUB_SIZE &&
	       (!site->neighbour.size ||
		site->neighbour.to - arena->base <=
			(uint64_t)(ARENA_SIZE - site->neighbour.size - JUMP_SIZE)) &&
	       site->edits[0].size <= MAX_EDIT && site->edits[1].size <= MAX_EDIT;
}

static bool read_entries(struct journal_copy *journal, pid_t tid, const struct mappings *mappings)
{
	AUTO_FREE struct journal *found = xmalloc(sizeof(*found));
	size_t size = offsetof(struct journal, sites);

	if (memory_read(tid, JOURNAL_BASE, found, size) < size ||
	    found->arena_count > JOURNAL_ARENAS || found->site_count > JOURNAL_SITES)
		return false;
	journal->tracer = (pid_t)found->tracer;
	for (size_t i = 0; i < found->arena_count; i++)
		if (is_anonymous_code(mappings, found->arenas[i], ARENA_SIZE) &&
		    !patches_arena_at(&journal->patches, found->arenas[i]))
			patches_add_arena(&journal->patches, found->arenas[i]);
	size = found->site_count * sizeof(*found->sites);
	if (memory_read(tid, JOURNAL_BASE + offsetof(struct journal, sites), found->sites, size) <
	    size)
		return false;
	for (size_t i = 0; i < found->site_count; i++) {
		if (!is_sound(&journal->patches, &found->sites[i].patch))
			return false;
		add_entry(journal, &found->sites[i]);
	}
	journal->mapped_arenas = journal->patches.arena_count;
	journal->written_sites = journal->patches.site_count;
	return true;
}

void journal_read(struct journal_copy *journal, pid_t tid, const struct mappings *mappings)
{
	journal_deinit(journal);
	journal->image = find_image(tid, mappings);
	if (journal->image == IMAGE_PRESENT && !read_entries(journal, tid, mappings)) {
		journal_deinit(journal);
		journal->image = IMAGE_FOREIGN;
	}
}

void journal_inherit(struct journal_copy *journal, const struct journal_copy *parent)
{
	*journal = (struct journal_copy){.image = parent->image,
					 .mapped_arenas = parent->mapped_arenas,
					 .written_sites = parent->written_sites};
	for (size_t i = 0; i < parent->mapped_arenas; i++)
		patches_add_arena(&journal->patches, parent->patches.arenas[i].base);
	for (size_t i = 0; i < parent->written_sites; i++)
		add_entry(journal, &parent->entries[i]);
}

void journal_plan(struct journal_copy *journal, const struct patch_plan *plan,
		  struct journal_site entry)
{
	size_t index = journal->patches.site_count - journal->written_sites;

	GROW(journal->plans, journal->plan_capacity, index + 1);
	journal->plans[index] = *plan;
	entry.patch = plan->site;
	add_entry(journal, &entry);
}

void journal_retire(struct journal_copy *journal, size_t index)
{
	struct patch_site *site = &journal->entries[index].patch;

	site->edits[0].size = site->edits[1].size = 0;
	journal->patches.sites[index] = *site;
}

bool edit_is_in_force(int memory, const struct code_edit *edit)
{
	uint8_t now[MAX_EDIT];

	return edit->size && pread(memory, now, edit->size, (off_t)edit->address) == edit->size &&
	       memcmp(now, edit->after, edit->size) == 0;
}
