#include "unwind/maps.h"

#include "tracee/mappings.h"

enum { SWEEP_SLACK = 64 };

static void free_regions(struct maps *maps)
{
	for (size_t i = 0; i < maps->count; i++)
		free(maps->regions[i].origin.path);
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

/* The index of the first region that ends after the address. */
static size_t position(const struct maps *maps, uint64_t address)
{
	size_t first = 0;

	for (size_t count = maps->count; count;) {
		size_t half = count / 2;
		bool before = maps->regions[first + half].origin.end <= address;

		first += before ? half + 1 : 0;
		count = before ? count - half - 1 : half;
	}
	return first;
}

static struct region *search(const struct maps *maps, uint64_t address)
{
	size_t index = position(maps, address);

	return index < maps->count && maps->regions[index].origin.start <= address
		       ? &maps->regions[index]
		       : NULL;
}

static struct region make_region(const struct maps *old, const struct origin *origin)
{
	const struct region *known = search(old, origin->start);
	struct region region = {0};

	if (known && known->origin.inode == origin->inode &&
	    known->origin.device == origin->device &&
	    known->origin.start - known->origin.offset == origin->start - origin->offset)
		region = *known;
	region.origin = *origin;
	region.origin.path = xstrdup(origin->path);
	return region;
}

static void reload(struct maps *maps, pid_t tid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	struct region *regions = NULL;
	size_t count = 0;
	size_t capacity = 0;

	if (!mappings_read(&mappings, tid))
		return;
	for (size_t i = 0; i < mappings.count; i++) {
		const struct mapping *area = &mappings.items[i];
		struct origin origin = origin_of_area(area);

		if (!area->executable)
			continue;
		if (strcmp(origin.path, "[vdso]") == 0)
			origin.header = origin.start;
		GROW(regions, capacity, count + 1);
		regions[count++] = make_region(maps, &origin);
	}
	free_regions(maps);
	maps->regions = regions;
	maps->count = count;
}

static void resolve(struct maps *maps, pid_t tid, struct region *region)
{
	const struct origin *origin = &region->origin;

	region->resolved = true;
	if (!origin->inode && !origin->header)
		return;

	struct module *module = modules_find(maps->modules, tid, origin);

	if (module && image_bias(module->image, origin->start, origin->end - origin->start,
				 origin->offset, &region->bias))
		region->module = module;
	hold(maps, module);
}

/* A damaged stack gives the same bad address each time: do not read the maps again for it. */
static struct region *search_again(struct maps *maps, pid_t tid, uint64_t address)
{
	for (size_t i = 0; i < MIN(maps->miss_count, MAPS_MISSES); i++)
		if (maps->misses[i] == address)
			return NULL;
	reload(maps, tid);

	struct region *region = search(maps, address);

	if (!region)
		maps->misses[maps->miss_count++ % MAPS_MISSES] = address;
	return region;
}

const struct region *maps_find(struct maps *maps, pid_t tid, uint64_t address)
{
	struct region *region = search(maps, address);

	if (!region)
		region = search_again(maps, tid, address);
	if (region && !region->resolved)
		resolve(maps, tid, region);
	return region;
}

static bool is_mapped(const struct maps *maps, const struct module *module)
{
	for (size_t i = 0; i < maps->count; i++)
		if (maps->regions[i].module == module ||
		    maps->regions[i].origin.inode == module->key.inode)
			return true;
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
	size_t first = position(maps, start);
	size_t end = first;
	bool had_file = false;

	maps->miss_count = 0;
	for (; end < maps->count && maps->regions[end].origin.start < start + size; end++)
		had_file |= maps->regions[end].origin.inode != 0;
	/* A JIT switches its pages between writable and executable all the time. */
	if (end > first && (path || had_file)) {
		for (size_t i = first; i < end; i++)
			free(maps->regions[i].origin.path);
		memmove(&maps->regions[first], &maps->regions[end],
			(maps->count - end) * sizeof(struct region));
		maps->count -= end - first;
		maps->generation++;
	}
	if (maps->held_count > 2 * maps->held_after_sweep + SWEEP_SLACK)
		release_unmapped(maps, tid);
	if (path && path[0] == '/')
		hold(maps, modules_open(maps->modules, tid, path));
}
