/* From a place in a function's bytecode or compiled code to frames with names and lines. */
#pragma once

#include "unwind/interpreters/v8_code.h"
#include "unwind/interpreters/v8_script.h"
#include "unwind/interpreters/v8_tables.h"

/* What one JavaScript frame on the native stack is running. */
struct v8_activation {
	uint64_t shared;
	uint64_t bytecode; /* of an interpreted or baseline frame; or 0 */
	struct v8_code code;
	int64_t offset; /* in the instructions of baseline and optimised code, or else in the
			   bytecode */
};

/* Zero-initialise, but for `module`. */
struct v8_frames {
	const struct module *module; /* V8's */
	struct v8_bytecode_sizes sizes;
	bool has_sizes; /* they were looked for */
	struct v8_scripts scripts;
	struct v8_known_frames *known;
	size_t frame_count;
};

/* Adds its frames to the walk: more than one where calls were inlined. */
void v8_frames_add(struct v8_frames *frames, const struct v8_heap *heap,
		   const struct v8_activation *activation);

void v8_frames_deinit(struct v8_frames *frames);
