/* Seeded events that use every field, and a dump that shows every field. */
#pragma once

#include "base/buffer.h"
#include "event/sink.h"

enum { POOL_SIZE = 24 };

struct generator {
	uint64_t state;
	struct run run;
	int64_t time;
	bool began;
	struct text *texts[POOL_SIZE];
	struct file *files[POOL_SIZE];
	struct stack *stacks[POOL_SIZE];
	struct buffer blobs[2 * CALL_MAX_ARGS];
	struct file *named[CALL_MAX_ARGS];
	struct inner_fd inner_fds[4];
	struct event event;
};

void generator_init(struct generator *generator, uint64_t seed);
void generator_deinit(struct generator *generator);
/* The header comes first. The event is valid until the next call. */
const struct event *generator_next(struct generator *generator);
const struct event *generator_end(struct generator *generator);

/* Appends one line. Times are wall-clock, so that a merge does not change them. */
void dump_event(struct buffer *out, const struct event *event);
