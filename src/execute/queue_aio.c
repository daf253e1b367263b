#include <errno.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "execute/queue.h"

struct aio_queue {
	struct async_queue queue;
	aio_context_t context;
};

static aio_context_t context_of(struct async_queue *queue)
{
	return container_of(queue, struct aio_queue, queue)->context;
}

static int aio_push(struct async_queue *queue, const struct replay_step *step, void *buffer,
		    void *tag)
{
	struct iocb request = {.aio_data = (uintptr_t)tag, .aio_fildes = step->source.handle->fd};
	struct iocb *list = &request;

	if (step_is_transfer(step)) {
		request.aio_lio_opcode =
			step->action == ACT_READ ? IOCB_CMD_PREAD : IOCB_CMD_PWRITE;
		request.aio_buf = (uintptr_t)buffer;
		request.aio_nbytes = step->size;
		request.aio_offset = step->offset;
		request.aio_rw_flags = (int)step->flags;
	} else {
		request.aio_lio_opcode =
			step->action == ACT_FSYNC ? IOCB_CMD_FSYNC : IOCB_CMD_FDSYNC;
	}
	return syscall(SYS_io_submit, context_of(queue), 1L, &list) < 0 ? -errno : 0;
}

static void aio_flush(struct async_queue *queue UNUSED)
{
}

static bool aio_reap(struct async_queue *queue, int64_t timeout,
		     struct queue_completion *completion)
{
	struct timespec limit = to_timespec(timeout);
	struct io_event event;

	if (syscall(SYS_io_getevents, context_of(queue), 1L, 1L, &event,
		    timeout < 0 ? NULL : &limit) != 1)
		return false;
	*completion = (struct queue_completion){(void *)(uintptr_t)event.data, event.res};
	return true;
}

static void aio_close(struct async_queue *queue)
{
	syscall(SYS_io_destroy, context_of(queue));
	free(container_of(queue, struct aio_queue, queue));
}

struct async_queue *aio_queue_open(unsigned depth)
{
	aio_context_t context = 0;

	if (syscall(SYS_io_setup, depth, &context) < 0)
		return NULL;

	struct aio_queue *aio = NEW(struct aio_queue);

	*aio = (struct aio_queue){{aio_push, aio_flush, aio_reap, aio_close}, context};
	return &aio->queue;
}
