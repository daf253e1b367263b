/* Finds the intact blocks in a file or a stream, passing over whatever else is there. */
#pragma once

#include <sys/types.h>

#include "store/block.h"

struct input {
	char *name;
	int fd; /* -1 for a file that is opened for each read, so that thousands can be merged */
	bool is_stream;
	dev_t device;
	ino_t inode;
	uint64_t start, size; /* of a file: where to begin, and its size when it was opened */
	struct input *next;
};

struct scanner {
	const struct input *input;
	uint64_t offset; /* of the latest block */
	uint64_t end;
	uint64_t skipped; /* bytes of no intact block; the caller clears it */
	/*
	 * May be NULL. It is called before a read of a stream blocks, and at the end
	 * of a file. It returns 1 to read again, 0 to end, or -1 after printing why.
	 */
	int (*wait)(void *context);
	void *context;

	struct block_header header;
	const char *payload; /* until the next call */

	struct buffer window;
	uint64_t window_offset;
	uint64_t block_size; /* to pass at the next call; clear it to get the same block again */
};

/*
 * These return 1 with a block, 0 at the end, and -1 after printing why. The skim
 * is for files: where the next block follows in its place, it leaves the payload unread.
 */
int scanner_next(struct scanner *scanner);
int scanner_skim(struct scanner *scanner);

/* Up to `size` bytes at the offset; fewer only at the end. Returns their count, or -1. */
ssize_t scanner_peek(struct scanner *scanner, size_t size, const char **bytes);

/* Gives back the memory of a file's latest block. */
void scanner_trim(struct scanner *scanner);
void scanner_deinit(struct scanner *scanner);
