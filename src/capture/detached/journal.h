/*
 * The tracer's copy of what has been put into a process, by this tracer or by one that was killed,
 * and of what is planned for it.
 */
#pragma once

#include "capture/detached/resident/private.h"
#include "capture/recorder/patch.h"
#include "tracee/mappings.h"

enum image_state {
	IMAGE_ABSENT,
	IMAGE_PARTIAL, /* its mapping is there, and nothing leads to it */
	IMAGE_PRESENT,
	IMAGE_FOREIGN, /* something else is at its address, or the journal is damaged */
};

/* Zero-initialise. */
struct journal_copy {
	enum image_state image;
	pid_t tracer;
	struct patches patches;
	struct journal_site *entries; /* one for each of patches.sites */
	size_t capacity;

	/* The arenas and sites from these on are only planned. */
	size_t mapped_arenas, written_sites;
	struct patch_plan *plans; /* for those sites */
	size_t plan_capacity;
};

extern const uint8_t detached_image[];
extern const size_t detached_image_size;

/* Replaces the copy by what the process has. */
void journal_read(struct journal_copy *journal, pid_t tid, const struct mappings *mappings);
/* For a forked child. What is only planned is left out. */
void journal_inherit(struct journal_copy *journal, const struct journal_copy *parent);
void journal_deinit(struct journal_copy *journal);

void journal_plan(struct journal_copy *journal, const struct patch_plan *plan,
		  struct journal_site entry);
/* The site's code is gone. Its stub stays, unused. */
void journal_retire(struct journal_copy *journal, size_t index);

/* `memory` is from memory_open(). */
bool edit_is_in_force(int memory, const struct code_edit *edit);
