/*
 * Compresses blocks and writes them, in order, on a thread of its own, so that no
 * tracee waits for zstd or for the disk. The thread starts with the first block
 * that is queued. The output is the queue's from block_queue_add() until
 * block_queue_wait() returns.
 */
#pragma once

#include <pthread.h>

#include "base/output.h"
#include "store/block.h"

/* Past so many blocks the caller waits. This bounds the memory, and what a crash can lose. */
enum { BLOCK_QUEUE_SIZE = 4 };

struct raw_block {
	struct block_header header;
	int level; /* of compression */
	struct buffer pieces[1 + COLUMN_COUNT];
};

struct block_queue {
	struct output *output;
	ZSTD_CCtx *zstd;
	struct buffer frame;
	struct raw_block blocks[BLOCK_QUEUE_SIZE];
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	uint64_t added, finished; /* counts of blocks */
	bool failed;		  /* the cause has been printed, and no later block is written */
	bool closing;
};

void block_queue_init(struct block_queue *queue, struct output *output);
/* Writes what is queued first. */
void block_queue_deinit(struct block_queue *queue);

/* These return -1 if this block or an earlier one could not be written. */

/* Queues a copy of the block. */
int block_queue_add(struct block_queue *queue, const struct raw_block *block);
/* Returns when the block, and all before it, have been written. */
int block_queue_write(struct block_queue *queue, const struct raw_block *block);
int block_queue_wait(struct block_queue *queue);
/* Does not wait. */
int block_queue_status(struct block_queue *queue);
