/* What the headers of an ELF file say about its code. They are read from the tracee's memory. */
#pragma once

#include "tracee/mappings.h"

struct code_segment {
	pid_t tid;
	uint64_t start, end;	 /* the part of the mapping that the segment fills */
	uint64_t function_table; /* .eh_frame_hdr, or 0 */
};

/* False unless the mapping is the private, read-only code of a 64-bit ELF file. */
bool segment_find(struct code_segment *segment, pid_t tid, const struct mapping *mapping);
/* The start of the function that the unwind tables have around `address`, or 0. */
uint64_t segment_function_at(const struct code_segment *segment, uint64_t address);

/* The unused end of some code mapping, from which an injection can lead back to `ip`, if that is
 * given. 0 if there is none. */
uint64_t module_find_spare_code(pid_t tid, const struct mappings *mappings, uint64_t ip);
