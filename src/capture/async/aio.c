#include "capture/async/aio.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>

#include "base/kernel.h"
#include "tracee/mappings.h"

#define AIO_RING_NAME "/[aio]" DELETED
#define AIO_RING_MAGIC 0xa10a10a1

enum { MAX_EVENTS = 1 << 24, EVENTS_AT_ONCE = 64 };

/* The same on every architecture, as are struct iocb and struct io_event. */
struct aio_header {
	uint32_t id, size, head, tail, magic, compatible, incompatible, length;
};

struct aio_context {
	struct request_queue queue;
	uint64_t id;
	uint32_t seen;
	bool is_older; /* it was made before tracing began: unseen requests may be in flight */
	struct aio_context *prev, *next;
};

static bool read_header(struct task *task, uint64_t id, struct aio_header *header)
{
	return read_whole(task, id, header, sizeof(*header)) && header->magic == AIO_RING_MAGIC &&
	       !header->incompatible && header->length == sizeof(*header) &&
	       header->size <= MAX_EVENTS && header->tail < header->size;
}

static uint32_t distance(const struct aio_header *header, uint32_t from, uint32_t to)
{
	return (to + header->size - from % header->size) % header->size;
}

/*
 * The ring holds more than can be in flight, and is read before each submission,
 * so nothing in it is overwritten unseen. With `reaping`, the task has just been
 * handed the completions and has not run since.
 */
static void collect(struct aio_context *context, struct task *task, bool prompt, bool reaping)
{
	struct io_event events[EVENTS_AT_ONCE];
	struct aio_header header;

	if (!read_header(task, context->id, &header) || context->seen >= header.size)
		return;

	uint32_t count = distance(&header, context->seen, header.tail);
	uint32_t unreaped = distance(&header, header.head, header.tail);

	if (count)
		queue_read_clock(&context->queue);
	for (uint32_t left = count; left; context->seen %= header.size) {
		uint32_t part =
			MIN(MIN(left, header.size - context->seen), (uint32_t)EVENTS_AT_ONCE);

		if (!read_whole(task,
				context->id + sizeof(header) + context->seen * sizeof(*events),
				events, part * sizeof(*events)))
			return;
		for (uint32_t i = 0; i < part; i++, left--)
			queue_complete(&context->queue,
				       &(struct completion){
					       .key = {events[i].data, events[i].obj},
					       .result = events[i].res,
					       .prompt = prompt && count == 1,
					       .fresh = reaping || left <= unreaped,
					       .reader = task,
				       });
		context->seen += part;
	}
}

static struct aio_context *find(const struct task *task, uint64_t id)
{
	const struct async_space *space = task->process->space->slots[EXTENSION_ASYNC];
	struct aio_context *context = NULL;

	if (space)
		DL_SEARCH_SCALAR(space->contexts, context, id, id);
	return context;
}

static struct aio_context *find_or_add(struct task *task, uint64_t id)
{
	struct aio_context *context = find(task, id);
	struct aio_header header;

	if (context || !read_header(task, id, &header))
		return context;

	struct async_space *space = async_space_of(task);

	context = NEW(struct aio_context);
	context->queue.tracer = task->tracer;
	context->id = id;
	/* After an attach, what waits to be reaped shows that requests were missed. */
	context->seen = header.head % header.size;
	DL_PREPEND(space->contexts, context);
	return context;
}

void aio_discover(struct task *task)
{
	AUTO_MAPPINGS struct mappings mappings = {0};

	mappings_read(&mappings, task->tid);
	for (size_t i = 0; i < mappings.count; i++) {
		const struct mapping *mapping = &mappings.items[i];
		struct aio_context *context = strcmp(mapping->path, AIO_RING_NAME)
						      ? NULL
						      : find_or_add(task, mapping->start);

		if (context)
			context->is_older = true;
	}
}

void aio_find_unseen(struct async_space *space, struct task *task)
{
	for (struct aio_context *context = space->contexts; context; context = context->next)
		if (context->is_older && !context->queue.requests &&
		    !queue_has_reported(&context->queue, LOSS_UNMATCHED))
			collect(context, task, false, false);
}

static void close_context(struct async_space *space, struct aio_context *context)
{
	queue_abandon(&context->queue);
	DL_DELETE(space->contexts, context);
	free(context);
}

static struct request *new_request(struct task *task, const struct iocb *iocb)
{
	struct model_context context = task_context(task);
	unsigned command = iocb->aio_lio_opcode;
	struct transfer transfer = {
		.writes = command == IOCB_CMD_PWRITE || command == IOCB_CMD_PWRITEV,
		.vectored = command == IOCB_CMD_PREADV || command == IOCB_CMD_PWRITEV,
		.fd = (int)iocb->aio_fildes,
		.address = iocb->aio_buf,
		.length = iocb->aio_nbytes,
		.offset = iocb->aio_offset,
		.flags = (uint32_t)iocb->aio_rw_flags,
	};

	if (transfer.writes || transfer.vectored || command == IOCB_CMD_PREAD)
		return request_new_transfer(task, ASYNC_AIO, &transfer,
					    transfer.fd < 0 ? NULL
							    : model_find(&context, transfer.fd));

	enum call_id id = command == IOCB_CMD_FSYNC    ? CALL_fsync
			  : command == IOCB_CMD_FDSYNC ? CALL_fdatasync
						       : CALL_io_request;
	struct request *request = request_new(task, id, ASYNC_AIO);
	struct arg *args = request->call->model.event.args;

	if (id == CALL_io_request)
		(args++)->value = command == IOCB_CMD_POLL ? IORING_OP_POLL_ADD : command;
	args->value = (uint64_t)transfer.fd;
	return request;
}

static void offer(struct aio_context *context, struct task *task, int64_t count, uint64_t list)
{
	size_t word = arch_word_size(task->raw.arch);
	struct aio_header header;
	uint32_t done = 0;

	if (!read_header(task, context->id, &header))
		return;
	for (; done < MIN(count, (int64_t)header.size); done++) {
		uint64_t address = 0;
		struct iocb iocb;

		if (!read_whole(task, list + done * word, &address, word) ||
		    !read_whole(task, address, &iocb, sizeof(iocb)))
			break;

		struct request *request = new_request(task, &iocb);

		request_resolve(request, task, &task->view.memory);
		request_begin(request, task);
		request_check_append(request, (uint32_t)iocb.aio_rw_flags);
		queue_offer(&context->queue, request, (struct request_key){iocb.aio_data, address},
			    done);
	}
	queue_stamp(&context->queue, task, done);
}

void aio_entered(struct task *task, const struct call_event *call, bool runs)
{
	struct aio_context *context = find_or_add(task, call->args[0].value);

	if (!context || call->row->id != CALL_io_submit || !runs)
		return;
	/* The stop has read the ring already if anything was known to be in flight. */
	if (!context->queue.requests)
		collect(context, task, false, false);
	offer(context, task, (int64_t)call->args[1].value, call->args[2].value);
}

void aio_returning(struct task *task, const struct call_event *call, int64_t result)
{
	struct aio_context *context = find(task, call->args[0].value);
	bool submits = call->row->id == CALL_io_submit;
	bool reaps = call->row->op == OP_WAIT;

	if (!context) {
		if (submits && result > 0 && !(call->flags & CALL_INJECTED))
			queue_report_loss(&async_of(task)->unknown_ring, task, LOSS_UNREADABLE,
					  NONE);
		return;
	}
	if (submits)
		queue_settle(&context->queue, task->tid, (uint32_t)MAX(result, (int64_t)0));
	if (call->row->id == CALL_io_destroy && !result && !(call->flags & CALL_INJECTED))
		close_context(async_space_of(task), context);
	else
		collect(context, task, (submits || reaps) && call->args[1].value == 1, reaps);
}

bool aio_collect(struct async_space *space, struct task *task, const struct open_call *call)
{
	const struct call_event *event = call ? &call->model.event : NULL;
	uint64_t busy = event && event->row->classes & CLASS_ASYNC ? event->args[0].value : 0;
	bool awaits = false;

	for (struct aio_context *context = space->contexts; context; context = context->next) {
		if (context->queue.requests && context->id != busy)
			collect(context, task, false, false);
		awaits |= context->queue.requests != NULL;
	}
	return awaits;
}

void aio_close_all(struct async_space *space)
{
	while (space->contexts)
		close_context(space, space->contexts);
}
