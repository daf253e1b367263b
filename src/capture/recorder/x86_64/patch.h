/* Works out how a system call site can be made to jump to a stub. Nothing here changes a tracee. */
#pragma once

#include "capture/recorder/x86_64/decode.h"
#include "capture/recorder/x86_64/sites.h"

/* A store is atomic within one of these. */
enum { CACHE_LINE_SIZE = 64 };

struct patch_plan {
	struct patch_site site;
	uint8_t stub[STUB_SIZE];
	uint8_t neighbour[MAX_INSTRUCTION + JUMP_SIZE]; /* its copy, and the jump back */
};

/*
 * Plans the site that has made a call from just before `ip`, within the code from `start`
 * to `end`. An arena must be in reach. False if there is no room for a jump.
 */
bool patch_plan(struct patch_plan *plan, const struct patches *patches, pid_t tid, uint64_t ip,
		uint64_t start, uint64_t end);
