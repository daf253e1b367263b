#include "capture/probe/sites.h"

#include "base/error.h"
#include "capture/probe/notes.h"

enum { MAX_SITES = 1 << 16 };

/* False unless `size` bytes of the file are loaded there, with the permission `flag`. */
static bool locate(const struct image *image, uint64_t address, size_t size, uint32_t flag,
		   struct file_location *location)
{
	for (size_t i = 0; address % size == 0 && i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];
		uint64_t into = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & flag &&
		    into < segment->p_filesz && segment->p_filesz - into >= size) {
			*location = (struct file_location){address, segment->p_offset + into};
			return true;
		}
	}
	return false;
}

static bool place(struct probe_site *site, const struct image *image, const struct note *note)
{
	struct opcodes opcodes = opcodes_of(image->arch);

	if (!locate(image, note->address, opcodes.size, PF_X, &site->code))
		return false;

	struct cursor code = image_bytes(image, site->code.offset, opcodes.size);

	return cursor_le(&code, opcodes.size) == opcodes.nop &&
	       (!note->semaphore ||
		locate(image, note->semaphore, sizeof(uint16_t), PF_W, &site->semaphore));
}

static bool is_selected(struct selection *selection, const struct note *note)
{
	bool selected = false;

	for (struct pattern *pattern = selection->patterns; pattern; pattern = pattern->next)
		if (pattern_matches(pattern, note->provider, note->name))
			selected = pattern->matched = true;
	return selected;
}

static void apply_patterns(struct probe_site *site, struct selection *selection,
			   const struct note *note)
{
	size_t capacity = 0;

	for (struct pattern *pattern = selection->patterns; pattern; pattern = pattern->next) {
		if (!pattern_matches(pattern, note->provider, note->name))
			continue;
		site->strings |= pattern->strings;
		if (pattern->needed > site->operand_count && !pattern->complained) {
			notice("--span needs argument %u of %s:%s, which has %zu; see --list-usdt",
			       pattern->needed, note->provider, note->name, site->operand_count);
			pattern->complained = true;
		}
		if (pattern->rule) {
			GROW(site->spans, capacity, site->span_count + 1);
			site->spans[site->span_count++] = pattern;
		}
	}
}

static int by_address(const void *a, const void *b)
{
	uint64_t left = ((const struct probe_site *)a)->code.address;
	uint64_t right = ((const struct probe_site *)b)->code.address;

	return (left > right) - (left < right);
}

struct probe_sites *sites_select(const struct image *image, struct selection *selection)
{
	struct probe_sites *sites = NEW(struct probe_sites);
	struct notes notes = notes_of(image);
	size_t capacity = 0;

	sites->references = 1;
	sites->arch = image->arch;
	for (size_t i = 0; i < image->segment_count; i++)
		sites->end =
			MAX(sites->end, image->segments[i].p_vaddr + image->segments[i].p_memsz);
	for (struct note note; notes_next(&notes, &note);) {
		struct probe_site site = {0};

		if (!is_selected(selection, &note))
			continue;
		if (sites->count == MAX_SITES || !place(&site, image, &note)) {
			sites->unusable++;
			continue;
		}
		site.provider = text_from(note.provider);
		site.name = text_from(note.name);
		site.operand_count = operands_parse(note.arguments, image, site.operands);
		apply_patterns(&site, selection, &note);
		GROW(sites->items, capacity, sites->count + 1);
		sites->items[sites->count++] = site;
	}
	sites->unusable += notes.damaged;
	if (sites->count)
		qsort(sites->items, sites->count, sizeof(struct probe_site), by_address);
	return sites;
}

void sites_unref(struct probe_sites *sites)
{
	if (--sites->references)
		return;
	for (size_t i = 0; i < sites->count; i++) {
		text_unref(sites->items[i].provider);
		text_unref(sites->items[i].name);
		free(sites->items[i].spans);
	}
	free(sites->items);
	free(sites);
}

const struct probe_site *sites_find(const struct probe_sites *sites, uint64_t address)
{
	const struct probe_site wanted = {.code.address = address};

	return sites->count
		       ? bsearch(&wanted, sites->items, sites->count, sizeof(wanted), by_address)
		       : NULL;
}
