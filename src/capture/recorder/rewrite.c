#include "capture/recorder/rewrite.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "capture/recorder/resident/shared.h"
#include "tracee/memory.h"

enum { LOWEST_ADDRESS = 0x10000 };

const struct mapping *rewrite_find_code(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *code = mappings_find(mappings, address);

	return code && code->executable && !code->writable && !code->shared && code->path[0] == '/'
		       ? code
		       : NULL;
}

int64_t rewrite_add_arena(struct remote *remote, struct patches *patches,
			  const struct mappings *mappings, const struct mapping *code, uint64_t ip)
{
	uint64_t previous_end = LOWEST_ADDRESS;
	uint64_t gap = 0;

	for (const struct mapping *area = mappings->items; area <= code; area++) {
		if (area->start >= previous_end + ARENA_SIZE && ip - area->start < JUMP_REACH)
			gap = area->start - ARENA_SIZE;
		previous_end = area->end;
	}
	if (!gap)
		return -ENOMEM;

	const struct remote_step steps[] = {
		{SYS_mmap,
		 {gap, ARENA_SIZE, PROT_READ | PROT_EXEC,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX},
		 (int64_t)gap},
		{SYS_madvise, {gap, ARENA_SIZE, MADV_DONTDUMP}, 0},
	};
	int64_t result;

	if (!remote_calls(remote, steps, ARRAY_SIZE(steps), &result))
		return result < 0 ? result : -ENOMEM;
	patches_add_arena(patches, gap);
	return 0;
}

/* A core file holds all of a mapping that was written to. It needs only a file's first page. */
static void keep_out_of_core(struct remote *remote, const struct patches *patches,
			     const struct mapping *code)
{
	uint64_t start = code->start + (code->offset ? 0 : PAGE_BYTES);

	if (!patches_within(patches, code->start, code->end - code->start))
		REMOTE_CALL(remote, SYS_madvise, start, code->end - start, MADV_DONTDUMP);
}

bool rewrite_site(struct remote *remote, struct patches *patches, const struct mapping *code,
		  uint64_t ip)
{
	struct patch_plan plan;
	const struct patch_site *site = &plan.site;

	if (!patch_plan(&plan, patches, remote->tid, ip, code->start, code->end) ||
	    !remote_write(remote, site->stub, plan.stub, sizeof(plan.stub)) ||
	    (site->neighbour.size && !remote_write(remote, site->neighbour.to, plan.neighbour,
						   site->neighbour.size + JUMP_SIZE)))
		return false;
	keep_out_of_core(remote, patches, code);
	patches_add(patches, site);
	for (size_t i = 0; i < ARRAY_SIZE(site->edits); i++)
		if (site->edits[i].size && !patch_write(remote, site->edits[i].address,
							site->edits[i].after, site->edits[i].size))
			return false;
	return true;
}

/* Other code may have been mapped there since. The edit stays listed if it is still in force. */
static bool undo_edit(struct remote *remote, const struct mappings *mappings,
		      struct code_edit *edit)
{
	uint8_t now[MAX_EDIT];
	bool is_readable = memory_read(remote->tid, edit->address, now, edit->size) == edit->size;
	bool is_there = edit->size && is_readable && memcmp(now, edit->after, edit->size) == 0;

	/* The process may have become non-dumpable, or the code inaccessible for a while. */
	if (!is_readable && (!mappings->count || mappings_find(mappings, edit->address)))
		return false;
	if (is_there && ((!remote->is_alone && !rewrite_find_code(mappings, edit->address)) ||
			 !patch_write(remote, edit->address, edit->before, edit->size)))
		return false;
	edit->size = 0;
	return true;
}

void rewrite_undo(struct remote *remote, struct patches *patches, uint64_t start, uint64_t size)
{
	AUTO_MAPPINGS struct mappings mappings = {0};

	mappings_read(&mappings, remote->tid);
	for (size_t i = 0; i < patches->site_count; i++) {
		struct patch_site *site = &patches->sites[i];

		if (!edit_within(&site->edits[0], start, size) &&
		    !edit_within(&site->edits[1], start, size))
			continue;
		if (!undo_edit(remote, &mappings, &site->edits[1]))
			continue;
		/* Another thread may be at the hop, which does no harm where it is. */
		site->edits[0].abandoned = site->hop && !remote->is_alone;
		if (!site->edits[0].abandoned)
			undo_edit(remote, &mappings, &site->edits[0]);
	}
}
