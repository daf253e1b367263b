#include "capture/probe/breakpoints.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "tracee/memory.h"

struct site_state {
	bool planted, raised, failed;
	uint16_t before; /* the semaphore, before it was raised */
};

/* A file at one address. */
struct loaded_file {
	struct probe_sites *sites;
	uint64_t device, inode, bias;
	bool inherited;
	struct site_state *states;
	struct loaded_file *next;
};

/* One round of changes. Without `mappings`, the mappings could not be read. */
struct breakpoint_update {
	int memory;
	pid_t tid;
	const struct mappings *mappings;
};

void breakpoints_init(struct breakpoints *breakpoints)
{
	*breakpoints = (struct breakpoints){.memory = -1};
}

static struct loaded_file *add_loaded(struct breakpoints *breakpoints, struct loaded_file model)
{
	struct loaded_file *file = NEW(struct loaded_file);

	*file = model;
	file->sites->references++;
	file->states = xcalloc(file->sites->count, sizeof(struct site_state));
	LL_PREPEND(breakpoints->files, file);
	return file;
}

void breakpoints_add(struct breakpoints *breakpoints, struct probe_sites *sites,
		     const struct mapping *mapping, uint64_t bias, bool inherited)
{
	add_loaded(breakpoints, (struct loaded_file){.sites = sites,
						     .device = mapping->device,
						     .inode = mapping->inode,
						     .bias = bias,
						     .inherited = inherited});
}

void breakpoints_copy(struct breakpoints *to, const struct breakpoints *from)
{
	for (const struct loaded_file *file = from->files; file; file = file->next)
		memcpy(add_loaded(to, *file)->states, file->states,
		       file->sites->count * sizeof(struct site_state));
	to->armed = to->files;
}

static void drop_loaded(struct loaded_file **link)
{
	struct loaded_file *file = *link;

	*link = file->next;
	sites_unref(file->sites);
	free(file->states);
	free(file);
}

void breakpoints_deinit(struct breakpoints *breakpoints)
{
	while (breakpoints->files)
		drop_loaded(&breakpoints->files);
	close_fd(&breakpoints->memory);
}

static bool maps_location(const struct mapping *mapping, const struct loaded_file *file,
			  struct file_location location)
{
	uint64_t address = file->bias + location.address;

	return mapping->inode == file->inode && mapping->device == file->device &&
	       address >= mapping->start && address < mapping->end &&
	       mapping->offset + (address - mapping->start) == location.offset;
}

/* The mapping that has this part of the file where it belongs, or NULL. */
static const struct mapping *mapping_of(const struct mappings *mappings,
					const struct loaded_file *file,
					struct file_location location)
{
	const struct mapping *mapping = mappings_find(mappings, file->bias + location.address);

	return mapping && maps_location(mapping, file, location) ? mapping : NULL;
}

/* Whether any part of the file is mapped. A program may move its code, breakpoints and all, to huge
 * pages. */
static bool is_mapped(const struct mappings *mappings, const struct loaded_file *file)
{
	for (const struct mapping *mapping = mappings->items;
	     mapping < mappings->items + mappings->count; mapping++)
		if (mapping->inode == file->inode && mapping->device == file->device &&
		    mapping->start - file->bias < file->sites->end)
			return true;
	return false;
}

void breakpoints_prune(struct breakpoints *breakpoints, const struct mappings *mappings)
{
	for (struct loaded_file **link = &breakpoints->files; *link;) {
		if (is_mapped(mappings, *link))
			link = &(*link)->next;
		else
			drop_loaded(link);
	}
}

bool breakpoints_cover(const struct breakpoints *breakpoints, const struct mapping *mapping)
{
	for (const struct loaded_file *file = breakpoints->files; file; file = file->next)
		for (size_t i = 0; i < file->sites->count; i++)
			if (maps_location(mapping, file, file->sites->items[i].code))
				return true;
	return false;
}

static struct breakpoint_update begin_update(struct breakpoints *breakpoints, pid_t tid,
					     const struct mappings *mappings)
{
	if (breakpoints->memory < 0 && breakpoints->files)
		breakpoints->memory = memory_open(tid);
	return (struct breakpoint_update){breakpoints->memory, tid, mappings};
}

static bool peek(const struct breakpoint_update *update, uint64_t address, void *into, size_t size)
{
	return pread(update->memory, into, size, (off_t)address) == (ssize_t)size ||
	       memory_read(update->tid, address, into, size) == size;
}

/* Prefers /proc/PID/mem: PTRACE_POKEDATA rewrites a whole word, which running threads may share. */
static bool poke(const struct breakpoint_update *update, uint64_t address, uint32_t value,
		 size_t size)
{
	return pwrite(update->memory, &value, size, (off_t)address) == (ssize_t)size ||
	       memory_write(update->tid, address, &value, size);
}

/* `*inherited` says whether it was there, from a parent, before we knew of it. */
static bool plant(const struct breakpoint_update *update, struct loaded_file *file, size_t index,
		  bool *inherited)
{
	struct opcodes opcodes = opcodes_of(file->sites->arch);
	struct site_state *state = &file->states[index];
	uint64_t address = file->bias + file->sites->items[index].code.address;
	uint32_t found = 0;

	if (!peek(update, address, &found, opcodes.size))
		return false;
	*inherited = found == opcodes.trap && file->inherited && !state->planted;
	if (found == opcodes.nop)
		state->planted = poke(update, address, opcodes.trap, opcodes.size);
	else
		state->planted = found == opcodes.trap && (state->planted || *inherited);
	return state->planted;
}

/* The sites of one probe share a semaphore, which the first to come raises for all. */
static bool raised_by_other(const struct loaded_file *file, size_t index)
{
	const struct probe_site *items = file->sites->items;

	for (size_t i = 0; i < file->sites->count; i++)
		if (i != index && file->states[i].raised &&
		    items[i].semaphore.address == items[index].semaphore.address)
			return true;
	return false;
}

static bool raise_semaphore(const struct breakpoint_update *update, struct loaded_file *file,
			    size_t index, bool inherited)
{
	struct file_location location = file->sites->items[index].semaphore;
	struct site_state *state = &file->states[index];
	const struct mapping *mapping =
		location.address ? mapping_of(update->mappings, file, location) : NULL;
	uint16_t count;

	/* A library's data is mapped after its code. */
	if (!mapping || !mapping->writable || (!state->raised && raised_by_other(file, index)))
		return true;
	if (mapping->shared || !peek(update, file->bias + location.address, &count, sizeof(count)))
		return false;
	if (!state->raised)
		state->before = count - (inherited && count);
	if (count > state->before || count == UINT16_MAX) {
		state->raised = count > state->before;
		return true;
	}
	state->before = count;
	state->raised = poke(update, file->bias + location.address, count + 1U, sizeof(count));
	return state->raised;
}

static bool arm_site(const struct breakpoint_update *update, struct loaded_file *file, size_t index)
{
	const struct mapping *mapping =
		mapping_of(update->mappings, file, file->sites->items[index].code);
	bool inherited = false;

	if (!mapping || !mapping->executable)
		return true;
	return !mapping->shared && plant(update, file, index, &inherited) &&
	       raise_semaphore(update, file, index, inherited);
}

size_t breakpoints_arm(struct breakpoints *breakpoints, pid_t tid, const struct mappings *mappings,
		       uint64_t start, uint64_t end)
{
	struct breakpoint_update update = begin_update(breakpoints, tid, mappings);
	size_t failures = 0;

	for (struct loaded_file *file = breakpoints->files; file; file = file->next) {
		breakpoints->armed = true;
		for (size_t i = 0; i < file->sites->count; i++) {
			const struct probe_site *site = &file->sites->items[i];

			if (file->bias + site->code.address - start >= end - start &&
			    file->bias + site->semaphore.address - start >= end - start)
				continue;

			bool failed = !arm_site(&update, file, i);

			failures += failed && !file->states[i].failed;
			file->states[i].failed = failed;
		}
	}
	return failures;
}

static bool is_private(const struct breakpoint_update *update, const struct loaded_file *file,
		       struct file_location location)
{
	const struct mapping *mapping =
		update->mappings ? mapping_of(update->mappings, file, location) : NULL;

	return mapping && !mapping->shared;
}

static bool was_moved(const struct breakpoint_update *update, const struct loaded_file *file,
		      uint64_t code)
{
	const struct mapping *mapping = mappings_find(update->mappings, code);

	return mapping && mapping->executable && !mapping->shared &&
	       (!mapping->inode || strcmp(mapping->path, "/anon_hugepage (deleted)") == 0) &&
	       is_mapped(update->mappings, file);
}

static bool disarm_site(const struct breakpoint_update *update, const struct loaded_file *file,
			size_t index)
{
	const struct probe_site *site = &file->sites->items[index];
	const struct site_state *state = &file->states[index];
	struct opcodes opcodes = opcodes_of(file->sites->arch);
	uint64_t code = file->bias + site->code.address;
	uint64_t semaphore = file->bias + site->semaphore.address;
	uint32_t found = 0;
	uint16_t count;

	if (state->planted && (!update->mappings || is_private(update, file, site->code) ||
			       was_moved(update, file, code))) {
		if (!peek(update, code, &found, opcodes.size) ||
		    (found == opcodes.trap && !poke(update, code, opcodes.nop, opcodes.size)))
			return false;
	}

	/* Without the mappings, the breakpoint is the evidence that the file is still there. */
	bool mapped = update->mappings ? is_private(update, file, site->semaphore)
				       : found == opcodes.trap;

	if (state->raised && mapped && peek(update, semaphore, &count, sizeof(count)) &&
	    count > state->before)
		poke(update, semaphore, count - 1U, sizeof(count));
	return true;
}

void breakpoints_disarm(struct breakpoints *breakpoints, pid_t tid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};

	if (!breakpoints->armed)
		return;

	struct breakpoint_update update =
		begin_update(breakpoints, tid, mappings_read(&mappings, tid) ? &mappings : NULL);

	breakpoints->armed = false;
	for (const struct loaded_file *file = breakpoints->files; file; file = file->next)
		for (size_t i = 0; i < file->sites->count; i++)
			breakpoints->armed |= !disarm_site(&update, file, i);
	if (!breakpoints->armed)
		close_fd(&breakpoints->memory);
}

bool breakpoints_find(const struct breakpoints *breakpoints, uint64_t address, struct hit *hit)
{
	for (const struct loaded_file *file = breakpoints->files; file; file = file->next) {
		*hit = (struct hit){sites_find(file->sites, address - file->bias),
				    file->sites->arch, file->bias};
		if (hit->site)
			return true;
	}
	return false;
}
