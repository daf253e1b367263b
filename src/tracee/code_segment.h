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
/* Where the first and the last function of the unwind tables start. False without tables. */
bool segment_outer_functions(const struct code_segment *segment, uint64_t *first, uint64_t *last);
/* The start of the function that the unwind tables have around `address`, or 0. */
uint64_t segment_function_at(const struct code_segment *segment, uint64_t address);

/* The address of the mapping's last `size` bytes, if it is such code and ends before; else 0. */
uint64_t segment_spare_end(pid_t tid, const struct mapping *mapping, size_t size);
