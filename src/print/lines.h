/* What the text and JSON sinks share: the destination, and stacks that are formatted once. */
#pragma once

#include "base/output.h"
#include "print/printer.h"

enum { STACK_CACHE_SIZE = 1024 };

struct lines {
	struct sink sink;
	struct output output;
	struct print_options options;
	struct late_names names;
	uint64_t names_seen; /* a cached stack is stale once another name has come */
	struct cached_stack {
		uint64_t serial, names_seen;
		struct buffer text;
	} * stacks; /* made when the first comes: -ff opens a sink for each thread */
};

/* Sets up everything but sink.write; sink.finish frees `lines`. -1 after printing why. */
int lines_open(struct lines *lines, const struct destination *to,
	       const struct print_options *options);
int lines_finish(struct sink *sink);

/* Comes first for each event. */
int lines_begin(struct lines *lines, const struct event *event);

/* Appends what `format` writes for the event's stack, if it has one. */
void lines_put_stack(struct lines *lines, struct printer *printer,
		     void (*format)(struct printer *printer, const struct late_names *names));
