#include "store/block_queue.h"

#include <sched.h>
#include <signal.h>

void block_queue_init(struct block_queue *queue, struct output *output)
{
	*queue = (struct block_queue){.output = output,
				      .zstd = ZSTD_createCCtx(),
				      .lock = PTHREAD_MUTEX_INITIALIZER,
				      .changed = PTHREAD_COND_INITIALIZER};
	if (!queue->zstd)
		out_of_memory();
}

static int compress_and_write(struct block_queue *queue, const struct raw_block *block)
{
	queue->frame.size = 0;
	if (block_compress(queue->zstd, block->level, block->pieces, ARRAY_SIZE(block->pieces),
			   &queue->frame) < 0)
		return -1;
	block_put(&queue->output->buffer, &block->header, &queue->frame);
	return output_flush(queue->output);
}

static void *write_queued(void *pointer)
{
	struct block_queue *queue = pointer;

	/* A batch thread does not take the CPU from another on waking. It works without, too. */
	(void)pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
	pthread_mutex_lock(&queue->lock);
	while (queue->finished < queue->added || !queue->closing) {
		if (queue->finished == queue->added) {
			pthread_cond_wait(&queue->changed, &queue->lock);
			continue;
		}

		const struct raw_block *block = &queue->blocks[queue->finished % BLOCK_QUEUE_SIZE];
		bool failed = queue->failed;

		pthread_mutex_unlock(&queue->lock);
		failed = failed || compress_and_write(queue, block) < 0;
		pthread_mutex_lock(&queue->lock);
		queue->failed = failed;
		queue->finished++;
		pthread_cond_broadcast(&queue->changed);
	}
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

/* The thread takes no signal but those that a write raises, and those only if its creator does. */
static bool start_thread(struct block_queue *queue)
{
	sigset_t blocked;
	sigset_t old;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGPIPE);
	sigdelset(&blocked, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	queue->has_thread = pthread_create(&queue->thread, NULL, write_queued, queue) == 0;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return queue->has_thread;
}

static int wait_until_at_most(struct block_queue *queue, uint64_t unwritten)
{
	pthread_mutex_lock(&queue->lock);
	while (queue->added - queue->finished > unwritten)
		pthread_cond_wait(&queue->changed, &queue->lock);

	bool failed = queue->failed;

	pthread_mutex_unlock(&queue->lock);
	return failed ? -1 : 0;
}

int block_queue_wait(struct block_queue *queue)
{
	return wait_until_at_most(queue, 0);
}

int block_queue_status(struct block_queue *queue)
{
	return wait_until_at_most(queue, BLOCK_QUEUE_SIZE);
}

int block_queue_write(struct block_queue *queue, const struct raw_block *block)
{
	/* An idle thread reads nothing but the counts and `closing`. */
	queue->failed = block_queue_wait(queue) < 0 || compress_and_write(queue, block) < 0;
	return queue->failed ? -1 : 0;
}

int block_queue_add(struct block_queue *queue, const struct raw_block *block)
{
	/* The limit on processes may leave no room for a thread. */
	if (!queue->has_thread && !start_thread(queue))
		return block_queue_write(queue, block);
	if (wait_until_at_most(queue, BLOCK_QUEUE_SIZE - 1) < 0)
		return -1;

	struct raw_block *copy = &queue->blocks[queue->added % BLOCK_QUEUE_SIZE];

	copy->header = block->header;
	copy->level = block->level;
	for (size_t i = 0; i < ARRAY_SIZE(block->pieces); i++) {
		copy->pieces[i].size = 0;
		buffer_put(&copy->pieces[i], block->pieces[i].data, block->pieces[i].size);
	}
	pthread_mutex_lock(&queue->lock);
	queue->added++;
	pthread_mutex_unlock(&queue->lock);
	pthread_cond_broadcast(&queue->changed);
	return 0;
}

void block_queue_deinit(struct block_queue *queue)
{
	if (queue->has_thread) {
		pthread_mutex_lock(&queue->lock);
		queue->closing = true;
		pthread_mutex_unlock(&queue->lock);
		pthread_cond_broadcast(&queue->changed);
		pthread_join(queue->thread, NULL);
	}
	for (size_t i = 0; i < BLOCK_QUEUE_SIZE; i++)
		for (size_t j = 0; j < ARRAY_SIZE(queue->blocks[i].pieces); j++)
			buffer_deinit(&queue->blocks[i].pieces[j]);
	buffer_deinit(&queue->frame);
	ZSTD_freeCCtx(queue->zstd);
}
