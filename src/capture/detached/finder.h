/* What system call sites look like in a processor's code. Each processor's folder has these. */
#pragma once

#include "capture/recorder/patch.h"
#include "tracee/code_segment.h"

enum site_verdict { NO_SITE, IS_SITE, MAY_BE_SITE };

struct site_facts {
	int number;	    /* that the instructions before it load, or NONE */
	uint8_t number_at;  /* how many bytes before the site that instruction starts */
	uint8_t repeatable; /* the size of the previous instruction, if running it again does no
			       harm */
	uint32_t starts;    /* bit N is set if an instruction is known to start N bytes before it */
};

struct scanned_site {
	uint64_t offset; /* of its instruction, in the segment */
	struct site_facts facts;
	uint8_t straight; /* how many bytes lead up to it with no branch into them or to it */
	bool is_constant; /* every way to it loads `facts.number` */
};

struct segment_scan {
	struct {
		uint64_t device, inode, size, hash;
	} key;
	const char *obstacle; /* why its sites cannot all be seen, or NULL */
	uint64_t obstacle_at; /* an offset in the segment */
	struct scanned_site *sites;
	size_t count, capacity;
	struct segment_scan *next;
};

/* What decoding needs. */
struct judge;

/* patch_can_plan() must have held. NULL on failure. */
struct judge *judge_new(void);
void judge_free(struct judge *judge);

/* Fills in the scan's sites from a copy of the segment. Returns its obstacle. */
const char *finder_find_sites(struct judge *judge, struct segment_scan *scan,
			      const struct code_segment *segment, const uint8_t *code);
struct call_search {
	const uint8_t *is_wanted; /* by a call's number */
	bool needs_number; /* the code must load that just before, which chance bytes never do */
};

/* In code that no ELF file describes: the offset of the next such call from `from` on, or `size`.
 */
size_t finder_next_generated(const uint8_t *code, size_t size, size_t from,
			     struct call_search search);

/* Makes what changes the recorder's stub needs to serve without a tracer. */
void finder_adapt_stub(struct patch_plan *plan, const struct scanned_site *site);
/* Where one form of patch needs the arena of the site before `ip` to be, or 0. */
uint64_t finder_dictated_arena(uint64_t ip);
/* Whether the site at `call`, which has no room for a jump, can do without a patch. */
bool finder_can_spare(pid_t tid, uint64_t call);
