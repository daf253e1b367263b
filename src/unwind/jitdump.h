/* Parses a jitdump: a header, then records of code that was loaded or moved, and of its lines. */
#pragma once

#include "base/cursor.h"
#include "unwind/jit_code.h"

/* Zero-initialise, but for the callback. */
struct jitdump {
	/* If set, called with each record's CLOCK_MONOTONIC time, or 0, before it takes effect. */
	void (*reached)(void *context, int64_t time);
	void *context;

	bool has_header;
	bool has_clock;
	bool is_v8;
	uint64_t lines_start; /* of the code that `lines` are for, whose record comes after them */
	struct jit_lines lines;
};

/*
 * Takes the whole records from `input`, and leaves a half-written one. Returns
 * NULL, or why the file is of no further use.
 */
const char *jitdump_parse(struct jitdump *dump, struct cursor *input, struct jit_codes *codes);
void jitdump_deinit(struct jitdump *dump);
