/* The redacted twins of the runs, files and stacks that events point to. */
#pragma once

#include "event/event.h"
#include "redact/options.h"
#include "redact/pseudonyms.h"

enum { TWIN_CACHE_SIZE = 4096 };

/* Zero-initialise, and set the options. */
struct twins {
	struct redact_options options;
	struct pseudonyms names;
	struct run_twin *runs;
	/* Sinks recognise an object that they have seen, so a twin is kept for a while. */
	struct {
		uint64_t serial;
		struct file *twin;
	} files[TWIN_CACHE_SIZE];
	struct {
		uint64_t serial;
		struct stack *twin;
	} stacks[TWIN_CACHE_SIZE];
};

void twins_deinit(struct twins *twins);

/* It lasts as long as `twins`. */
const struct run *twin_of_run(struct twins *twins, const struct run *run);
/* These take NULL, and return a reference. `run` is the original. */
struct file *twin_of_file(struct twins *twins, const struct run *run, struct file *file);
struct stack *twin_of_stack(struct twins *twins, struct stack *stack);
struct text *twin_of_path(struct twins *twins, struct text *path);
struct text *twin_of_comm(struct twins *twins, struct text *comm);
struct text *twin_of_program(struct twins *twins, struct text *first_argument);
struct text *twin_of_tag(struct twins *twins, const struct run *run, struct text *tag);
/* Fills a blank frame. */
void twin_of_frame(struct twins *twins, struct frame *twin, const struct frame *frame);
