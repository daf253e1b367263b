/* Puts patches into a process's code and takes them out, while its other threads run on. */
#pragma once

#include "capture/recorder/patch.h"
#include "tracee/mappings.h"
#include "tracee/remote.h"

/* The private, read-only mapping of a file that holds `address`, or NULL if it is in any other. */
const struct mapping *rewrite_find_code(const struct mappings *mappings, uint64_t address);

/* Maps an arena close below `code`. Returns 0 or a negative errno. */
int64_t rewrite_add_arena(struct remote *remote, struct patches *patches,
			  const struct mappings *mappings, const struct mapping *code, uint64_t ip);

/* Patches the site that has made a call from just before `ip`. False if it cannot be. */
bool rewrite_site(struct remote *remote, struct patches *patches, const struct mapping *code,
		  uint64_t ip);

/* Takes the patches off a range. The stubs stay. */
void rewrite_undo(struct remote *remote, struct patches *patches, uint64_t start, uint64_t size);
