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
struct loaded {
	struct sites *sites;
	uint64_t device, inode, bias;
	bool inherited;
	struct site_state *states;
	struct loaded *next;
};

/* One round of changes. Without `mappings`, the mappings could not be read. */
struct visit {
	int memory;
	pid_t tid;
	const struct mappings *mappings;
};

void breakpoints_init(struct breakpoints *breakpoints)
{
	*breakpoints = (struct breakpoints){.memory = -1};
}

static struct loaded *add_loaded(struct breakpoints *breakpoints, struct loaded model)
{
	struct loaded *file = NEW(struct loaded);

	*file = model;
	file->sites->references++;
	file->states = xcalloc(file->sites->count, sizeof(struct site_state));
	LL_PREPEND(breakpoints->files, file);
	return file;
}

void breakpoints_add(struct breakpoints *breakpoints, struct sites *sites,
		     const struct mapping *area, uint64_t bias, bool inherited)
{
	add_loaded(breakpoints, (struct loaded){.sites = sites,
						.device = area->device,
						.inode = area->inode,
						.bias = bias,
						.inherited = inherited});
}

void breakpoints_copy(struct breakpoints *to, const struct breakpoints *from)
{
	for (const struct loaded *file = from->files; file; file = file->next)
		memcpy(add_loaded(to, *file)->states, file->states,
		       file->sites->count * sizeof(struct site_state));
	to->armed = to->files;
}

static void drop_loaded(struct loaded **link)
{
	struct loaded *file = *link;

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

static bool maps_spot(const struct mapping *area, const struct loaded *file, struct spot spot)
{
	uint64_t address = file->bias + spot.address;

	return area->inode == file->inode && area->device == file->device &&
	       address >= area->start && address < area->end &&
	       area->offset + (address - area->start) == spot.offset;
}

/* The mapping that has this part of the file where it belongs, or NULL. */
static const struct mapping *area_of(const struct mappings *mappings, const struct loaded *file,
				     struct spot spot)
{
	const struct mapping *area = mappings_find(mappings, file->bias + spot.address);

	return area && maps_spot(area, file, spot) ? area : NULL;
}

/* Any part will do: a program may move its code, breakpoints and all, to huge pages. */
static bool is_mapped(const struct mappings *mappings, const struct loaded *file)
{
	for (const struct mapping *area = mappings->items; area < mappings->items + mappings->count;
	     area++)
		if (area->inode == file->inode && area->device == file->device &&
		    area->start - file->bias < file->sites->end)
			return true;
	return false;
}

void breakpoints_prune(struct breakpoints *breakpoints, const struct mappings *mappings)
{
	for (struct loaded **link = &breakpoints->files; *link;) {
		if (is_mapped(mappings, *link))
			link = &(*link)->next;
		else
			drop_loaded(link);
	}
}

bool breakpoints_cover(const struct breakpoints *breakpoints, const struct mapping *area)
{
	for (const struct loaded *file = breakpoints->files; file; file = file->next)
		for (size_t i = 0; i < file->sites->count; i++)
			if (maps_spot(area, file, file->sites->items[i].code))
				return true;
	return false;
}

static struct visit begin_visit(struct breakpoints *breakpoints, pid_t tid,
				const struct mappings *mappings)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", tid);
	if (breakpoints->memory < 0 && breakpoints->files)
		breakpoints->memory = open(path, O_RDWR | O_CLOEXEC);
	return (struct visit){breakpoints->memory, tid, mappings};
}

static bool peek(const struct visit *visit, uint64_t address, void *into, size_t size)
{
	return pread(visit->memory, into, size, (off_t)address) == (ssize_t)size ||
	       memory_read(visit->tid, address, into, size) == size;
}

/* ptrace is the second choice: it rewrites a whole word, which running threads may share. */
static bool poke(const struct visit *visit, uint64_t address, uint32_t value, size_t size)
{
	return pwrite(visit->memory, &value, size, (off_t)address) == (ssize_t)size ||
	       memory_write(visit->tid, address, &value, size);
}

/* `*inherited` says whether it was there, from a parent, before we knew of it. */
static bool plant(const struct visit *visit, struct loaded *file, size_t index, bool *inherited)
{
	struct opcodes opcodes = opcodes_of(file->sites->arch);
	struct site_state *state = &file->states[index];
	uint64_t address = file->bias + file->sites->items[index].code.address;
	uint32_t found = 0;

	if (!peek(visit, address, &found, opcodes.size))
		return false;
	*inherited = found == opcodes.trap && file->inherited && !state->planted;
	if (found == opcodes.nop)
		state->planted = poke(visit, address, opcodes.trap, opcodes.size);
	else
		state->planted = found == opcodes.trap && (state->planted || *inherited);
	return state->planted;
}

/* The sites of one probe share a semaphore, which the first to come raises for all. */
static bool raised_by_other(const struct loaded *file, size_t index)
{
	const struct site *items = file->sites->items;

	for (size_t i = 0; i < file->sites->count; i++)
		if (i != index && file->states[i].raised &&
		    items[i].semaphore.address == items[index].semaphore.address)
			return true;
	return false;
}

static bool raise_semaphore(const struct visit *visit, struct loaded *file, size_t index,
			    bool inherited)
{
	struct spot spot = file->sites->items[index].semaphore;
	struct site_state *state = &file->states[index];
	const struct mapping *area = spot.address ? area_of(visit->mappings, file, spot) : NULL;
	uint16_t count;

	/* A library's data is mapped after its code. */
	if (!area || !area->writable || (!state->raised && raised_by_other(file, index)))
		return true;
	if (area->shared || !peek(visit, file->bias + spot.address, &count, sizeof(count)))
		return false;
	if (!state->raised)
		state->before = count - (inherited && count);
	if (count > state->before || count == UINT16_MAX) {
		state->raised = count > state->before;
		return true;
	}
	state->before = count;
	state->raised = poke(visit, file->bias + spot.address, count + 1U, sizeof(count));
	return state->raised;
}

static bool arm_site(const struct visit *visit, struct loaded *file, size_t index)
{
	const struct mapping *area = area_of(visit->mappings, file, file->sites->items[index].code);
	bool inherited = false;

	if (!area || !area->executable)
		return true;
	return !area->shared && plant(visit, file, index, &inherited) &&
	       raise_semaphore(visit, file, index, inherited);
}

size_t breakpoints_arm(struct breakpoints *breakpoints, pid_t tid, const struct mappings *mappings,
		       uint64_t start, uint64_t end)
{
	struct visit visit = begin_visit(breakpoints, tid, mappings);
	size_t failures = 0;

	for (struct loaded *file = breakpoints->files; file; file = file->next) {
		breakpoints->armed = true;
		for (size_t i = 0; i < file->sites->count; i++) {
			const struct site *site = &file->sites->items[i];

			if (file->bias + site->code.address - start >= end - start &&
			    file->bias + site->semaphore.address - start >= end - start)
				continue;

			bool failed = !arm_site(&visit, file, i);

			failures += failed && !file->states[i].failed;
			file->states[i].failed = failed;
		}
	}
	return failures;
}

static bool is_private(const struct visit *visit, const struct loaded *file, struct spot spot)
{
	const struct mapping *area = visit->mappings ? area_of(visit->mappings, file, spot) : NULL;

	return area && !area->shared;
}

static bool was_moved(const struct visit *visit, const struct loaded *file, uint64_t code)
{
	const struct mapping *area = mappings_find(visit->mappings, code);

	return area && area->executable && !area->shared &&
	       (!area->inode || strcmp(area->path, "/anon_hugepage (deleted)") == 0) &&
	       is_mapped(visit->mappings, file);
}

static bool disarm_site(const struct visit *visit, const struct loaded *file, size_t index)
{
	const struct site *site = &file->sites->items[index];
	const struct site_state *state = &file->states[index];
	struct opcodes opcodes = opcodes_of(file->sites->arch);
	uint64_t code = file->bias + site->code.address;
	uint64_t semaphore = file->bias + site->semaphore.address;
	uint32_t found = 0;
	uint16_t count;

	if (state->planted && (!visit->mappings || is_private(visit, file, site->code) ||
			       was_moved(visit, file, code))) {
		if (!peek(visit, code, &found, opcodes.size) ||
		    (found == opcodes.trap && !poke(visit, code, opcodes.nop, opcodes.size)))
			return false;
	}

	/* Without the mappings, the breakpoint is the evidence that the file is still there. */
	bool mapped =
		visit->mappings ? is_private(visit, file, site->semaphore) : found == opcodes.trap;

	if (state->raised && mapped && peek(visit, semaphore, &count, sizeof(count)) &&
	    count > state->before)
		poke(visit, semaphore, count - 1U, sizeof(count));
	return true;
}

void breakpoints_disarm(struct breakpoints *breakpoints, pid_t tid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};

	if (!breakpoints->armed)
		return;

	struct visit visit =
		begin_visit(breakpoints, tid, mappings_read(&mappings, tid) ? &mappings : NULL);

	breakpoints->armed = false;
	for (const struct loaded *file = breakpoints->files; file; file = file->next)
		for (size_t i = 0; i < file->sites->count; i++)
			breakpoints->armed |= !disarm_site(&visit, file, i);
	if (!breakpoints->armed)
		close_fd(&breakpoints->memory);
}

bool breakpoints_find(const struct breakpoints *breakpoints, uint64_t address, struct hit *hit)
{
	for (const struct loaded *file = breakpoints->files; file; file = file->next) {
		*hit = (struct hit){sites_find(file->sites, address - file->bias),
				    file->sites->arch, file->bias};
		if (hit->site)
			return true;
	}
	return false;
}
