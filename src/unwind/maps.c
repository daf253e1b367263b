#include "unwind/maps.h"

#include "tracee/mappings.h"

enum { SWEEP_SLACK = 64 };

static void free_regions(struct maps *maps)
{
	mappings_deinit(&maps->mappings);
	free(maps->regions);
}

void maps_deinit(struct maps *maps)
{
	free_regions(maps);
	for (size_t i = 0; i < maps->held_count; i++)
		modules_release(maps->held[i]);
	free(maps->held);
}

/* Takes over the caller's use of the module. */
static void hold(struct maps *maps, struct module *module)
{
	if (!module)
		return;
	for (size_t i = 0; i < maps->held_count; i++) {
		if (maps->held[i] == module) {
			modules_release(module);
			return;
		}
	}
	GROW(maps->held, maps->held_capacity, maps->held_count + 1);
	maps->held[maps->held_count++] = module;
}

static struct code_region *search(const struct maps *maps, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&maps->mappings, address);
	struct code_region *region =
		mapping ? &maps->regions[mapping - maps->mappings.items] : NULL;

	return region && region->mapping ? region : NULL;
}

/* Keeps the module that is known if the same file is still loaded at the same address. */
static struct code_region make_region(const struct maps *old, const struct mapping *mapping)
{
	const struct code_region *known = search(old, mapping->start);
	struct code_region region = {0};

	if (known && known->mapping->inode == mapping->inode &&
	    known->mapping->device == mapping->device &&
	    known->mapping->start - known->mapping->offset == mapping->start - mapping->offset)
		region = *known;
	region.mapping = mapping;
	return region;
}

static void reload(struct maps *maps, pid_t tid)
{
	struct mappings mappings = {0};

	if (!mappings_read(&mappings, tid)) {
		mappings_deinit(&mappings);
		return;
	}

	struct code_region *regions = xcalloc(mappings.count, sizeof(*regions));

	for (size_t i = 0; i < mappings.count; i++) {
		struct mapping *mapping = &mappings.items[i];

		if (!mapping->executable)
			continue;
		if (strcmp(mapping->path, "[vdso]") == 0)
			mapping->header = mapping->start;
		regions[i] = make_region(maps, mapping);
	}
	free_regions(maps);
	maps->mappings = mappings;
	maps->regions = regions;
	maps->reloads++;
}

static void resolve(struct maps *maps, pid_t tid, struct code_region *region)
{
	const struct mapping *mapping = region->mapping;

	region->resolved = true;
	if (!mapping->inode && !mapping->header)
		return;

	struct module *module = modules_find(maps->modules, tid, mapping);

	if (module && image_bias(module->image, mapping->start, mapping->end - mapping->start,
				 mapping->offset, &region->bias))
		region->module = module;
	hold(maps, module);
}

/* A damaged stack gives the same bad address each time: do not read the maps again for it. */
static struct code_region *search_again(struct maps *maps, pid_t tid, uint64_t address)
{
	for (size_t i = 0; i < MIN(maps->miss_count, MAPS_MISSES); i++)
		if (maps->misses[i] == address)
			return NULL;
	reload(maps, tid);

	struct code_region *region = search(maps, address);

	if (!region)
		maps->misses[maps->miss_count++ % MAPS_MISSES] = address;
	return region;
}

static struct code_region *resolved(struct maps *maps, pid_t tid, struct code_region *region)
{
	if (region && !region->resolved)
		resolve(maps, tid, region);
	return region;
}

struct code_region *maps_find_known(struct maps *maps, pid_t tid, uint64_t address)
{
	return resolved(maps, tid, search(maps, address));
}

struct code_region *maps_find(struct maps *maps, pid_t tid, uint64_t address)
{
	struct code_region *region = search(maps, address);

	return resolved(maps, tid, region ? region : search_again(maps, tid, address));
}

static bool is_mapped(const struct maps *maps, const struct module *module)
{
	for (size_t i = 0; i < maps->mappings.count; i++) {
		const struct code_region *region = &maps->regions[i];

		if (region->mapping &&
		    (region->module == module || region->mapping->inode == module->key.inode))
			return true;
	}
	return false;
}

/* munmap is not reported, so a program that loads plugins without end needs a sweep. */
static void release_unmapped(struct maps *maps, pid_t tid)
{
	size_t kept = 0;

	reload(maps, tid);
	for (size_t i = 0; i < maps->held_count; i++) {
		if (is_mapped(maps, maps->held[i]))
			maps->held[kept++] = maps->held[i];
		else
			modules_release(maps->held[i]);
	}
	maps->held_count = maps->held_after_sweep = kept;
	maps->generation++;
}

void maps_changed(struct maps *maps, pid_t tid, uint64_t start, uint64_t size, const char *path)
{
	const struct mappings *mappings = &maps->mappings;
	size_t first = mappings_position(mappings, start);
	size_t end = first;
	bool is_replaced = false;

	maps->miss_count = 0;
	/* Anonymous code stays: a JIT switches its pages between writable and executable all the
	 * time. */
	for (; end < mappings->count && mappings->items[end].start < start + size; end++)
		is_replaced |= maps->regions[end].mapping && (path || mappings->items[end].inode);
	if (is_replaced) {
		memset(&maps->regions[first], 0, (end - first) * sizeof(*maps->regions));
		maps->generation++;
	}
	if (maps->held_count > 2 * maps->held_after_sweep + SWEEP_SLACK)
		release_unmapped(maps, tid);
	if (path && path[0] == '/')
		hold(maps, modules_open(maps->modules, tid, path));
}
