/* Finds every system call site of a process, since no filter would catch one that was missed. */
#pragma once

#include "capture/detached/finder.h"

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

/* For code that no ELF file describes: whether a call that is searched for shows in it. */
bool scan_generated_code(pid_t tid, uint64_t start, uint64_t end, const struct patches *patches,
			 struct call_search search);
