/* How a system call site is made to jump to a stub. Each processor's folder has these. */
#pragma once

#include "capture/recorder/sites.h"
#include "tracee/remote.h"

struct patch_plan {
	struct patch_site site;
	uint8_t stub[STUB_SIZE];
	uint8_t neighbour[MAX_INSTRUCTION + JUMP_SIZE]; /* its copy, and the jump back */
};

/* False if a library that planning needs is not installed. */
bool patch_can_plan(void);
/* Frees what planning has kept of the code that it has seen. */
void patch_forget_code(void);

/*
 * Plans the site that has made a call from just before `ip`, within the code from `start`
 * to `end`. An arena must be in reach. False if there is no room for a jump.
 */
bool patch_plan(struct patch_plan *plan, const struct patches *patches, pid_t tid, uint64_t ip,
		uint64_t start, uint64_t end);

/* Replaces the first bytes of an instruction, which other threads may be running. */
bool patch_write(struct remote *remote, uint64_t address, const uint8_t *bytes, size_t size);
