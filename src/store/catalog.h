/* The files and streams to read, and where in them each recording is. */
#pragma once

#include "store/scanner.h"
#include "store/store.h"

/*
 * A stretch of a file with blocks of one recording, in order; those of others may
 * lie between. Each damaged byte of a file with an intact block is in some extent.
 */
struct extent {
	const struct input *input;
	uint64_t start, end;
	struct block_header first, last;
	size_t order;	     /* in which it was found */
	bool ends_file;	     /* it has the last block of its file */
	struct extent *next; /* of the same recording */
	bool continues;	     /* it is another's `next` */
};

struct catalog {
	const struct read_options *options;
	struct input *inputs;
	size_t open_count;
	struct extent *extents;
	size_t extent_count, extent_capacity;
	struct scanner *streams; /* each at its first block, which it will give again */
	size_t stream_count, stream_capacity;
	uint64_t total_size; /* of the files */
	bool damaged;	     /* a trace has no intact block, and that has been reported */
};

/* Adds a file, a directory or "-". -1 after printing why. */
int catalog_add(struct catalog *catalog, const char *name);
/* After the last has been added: joins the parts of each recording through `next`. */
void catalog_link(struct catalog *catalog);
/* "-" is standard output. */
bool catalog_has(const struct catalog *catalog, const char *path);
void catalog_deinit(struct catalog *catalog);

/* The pause between two looks at a growing file. */
void pause_briefly(void);
/* The same when nothing shows that the file will ever grow: it soon says so, once. */
void pause_for_unseen_writer(const struct input *input, unsigned *pauses);
