/* Finds each line's task, and acts on the line. */
#pragma once

#include "import/calls.h"
#include "import/frames.h"
#include "import/log_file.h"

struct dispatcher {
	uint64_t lost_calls; /* before the latest line */
	struct log_run run;
	struct open_call *held; /* it has ended, and its stack may follow */
	struct buffer frames;
	size_t depth;
	struct stack_cache stacks;
};

/* Acts on the file's latest line. */
void dispatch_line(struct dispatcher *dispatcher, struct log_file *file);
/* The file has no more lines. */
void dispatch_file_end(struct dispatcher *dispatcher, const struct log_file *file);
/* Emits the calls that never ended, and frees everything but the pipeline's emitter. */
void dispatch_end(struct dispatcher *dispatcher);
