/* Finds every system call site of a process, since no filter would catch one that was missed. */
#pragma once

#include "capture/detached/judge.h"
#include "capture/detached/module.h"
#include "capture/recorder/sites.h"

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

/* Keeps the scans, which serve all processes. Zero-initialise. */
struct code_scanner {
	struct judge *judge;
	struct segment_scan *scans;
};

void code_scanner_deinit(struct code_scanner *scanner);

/* It sees the code as it was before `patches`. NULL if the code cannot be read. */
const struct segment_scan *scan_segment(struct code_scanner *scanner,
					const struct code_segment *segment,
					const struct mapping *mapping,
					const struct patches *patches);

/* For code that no ELF file describes: whether a call for which `is_wanted` holds shows in it. */
bool scan_generated_code(pid_t tid, uint64_t start, uint64_t end, const struct patches *patches,
			 const uint8_t *is_wanted);
