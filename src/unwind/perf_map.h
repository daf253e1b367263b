/* Parses a perf map: lines of "START SIZE NAME", in hexadecimal. */
#pragma once

#include "base/cursor.h"
#include "unwind/jit_code.h"

/* Zero-initialise. */
struct perf_map {
	uint64_t good_lines, bad_lines; /* bad ones after the first line are skipped */
};

/*
 * Takes the whole lines from `input`, and leaves a half-written one. Returns
 * NULL, or why the file is of no further use.
 */
const char *perf_map_parse(struct perf_map *map, struct cursor *input, struct jit_codes *codes);
