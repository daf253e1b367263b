#include "capture/async/register.h"

#include "capture/async/discover.h"

enum { FDS_AT_ONCE = 256, MAX_FDS = 1 << 20 };

static void update_slots(struct ring *ring, struct task *task, int64_t first, uint64_t address,
			 uint64_t count)
{
	struct model_context context = task_context(task);
	int32_t fds[FDS_AT_ONCE];

	count = MIN(count, (uint64_t)MAX_FDS);
	for (uint64_t done = 0, part; done < count; done += part) {
		part = MIN(count - done, (uint64_t)FDS_AT_ONCE);
		if (!read_whole(task, address + done * sizeof(*fds), fds, part * sizeof(*fds)))
			memset(fds, -1, sizeof(fds));
		for (size_t i = 0; i < part; i++)
			if (fds[i] != IORING_REGISTER_FILES_SKIP)
				slots_set(&ring->slots, first + (int64_t)(done + i),
					  fds[i] < 0
						  ? NULL
						  : description_ref(model_find(&context, fds[i])));
	}
}

void ring_register_index(struct task *task, uint64_t index, struct ring *ring)
{
	if (index >= REGISTERED_RINGS)
		return;

	struct ring **place = &async_task_of(task)->registered[index];

	if (*place)
		(*place)->references--;
	if (ring)
		ring->references++;
	*place = ring;
}

static void update_indexes(struct task *task, uint64_t address, int64_t count, bool adds)
{
	struct io_uring_rsrc_update update;

	for (int64_t i = 0; i < count && read_whole(task, address, &update, sizeof(update));
	     i++, address += sizeof(update)) {
		int fd = (int)update.data;
		struct ring *ring = adds ? ring_discover(async_of(task), task, fd) : NULL;

		ring_register_index(task, update.offset, ring);
		if (ring)
			ring_view_get(ring, task, fd);
	}
}

/* The ring has new memory, which the program has still to map. Positions carry over. */
static void resize(struct ring *ring, struct task *task, uint64_t address)
{
	struct io_uring_params params;

	if (!ring->params.sq_entries || !read_whole(task, address, &params, sizeof(params)))
		return;
	params.flags = ring->params.flags;
	params.sq_off.array = params.flags & SETUP_NO_SQARRAY
				      ? 0
				      : ring_array_offset(&params, ring_cqe_size(ring));
	ring_set_params(ring, &params);
	for (struct async_space *space = async_of(task)->spaces; space; space = space->next) {
		struct ring_addresses given = params.flags & SETUP_NO_MMAP
						      ? ring_find_addresses(ring, task)
						      : (struct ring_addresses){0};
		struct ring_view *view;

		DL_SEARCH_SCALAR(space->views, view, ring, ring);
		if (view) {
			view->rings = given.rings;
			view->sqes = given.sqes;
		}
	}
}

void ring_registered(struct ring *ring, struct task *task, const struct call_event *call,
		     int64_t result)
{
	uint64_t opcode = call->args[1].value & ~REGISTER_USE_REGISTERED_RING;
	uint64_t address = call->args[2].value;
	struct io_uring_rsrc_register table;
	struct io_uring_rsrc_update update;

	switch (opcode) {
	case IORING_REGISTER_FILES:
		return update_slots(ring, task, 0, address, call->args[3].value);
	case IORING_REGISTER_FILES2:
		if (read_whole(task, address, &table, sizeof(table)) && table.data)
			update_slots(ring, task, 0, table.data, table.nr);
		return;
	case IORING_REGISTER_FILES_UPDATE:
	case IORING_REGISTER_FILES_UPDATE2:
		if (read_whole(task, address, &update, sizeof(update)))
			update_slots(ring, task, update.offset, update.data, (uint64_t)result);
		return;
	case IORING_UNREGISTER_FILES:
		return slots_clear(&ring->slots);
	case REGISTER_RING_FDS:
	case UNREGISTER_RING_FDS:
		return update_indexes(task, address, result, opcode == REGISTER_RING_FDS);
	case REGISTER_RESIZE_RINGS:
		return resize(ring, task, address);
	default:
		return;
	}
}

/* A message is a completion on another ring, with any user_data that the sender likes. */
static void send_message(const struct fd_table *slots, struct task *task,
			 const struct io_uring_sqe *sqe)
{
	struct ring *target = ring_discover(async_of(task), task, sqe->fd);
	bool sends_file = sqe->addr == RING_MESSAGE_SEND_FD;

	if (!target)
		return;
	queue_mark_ambiguous(&target->queue, (struct request_key){.data = sqe->off},
			     sends_file ? INT64_MAX : (int64_t)(int32_t)sqe->len + 1);
	if (sends_file && sqe->file_index != FILE_INDEX_ALLOC)
		slots_set(&target->slots, (int64_t)sqe->file_index - 1,
			  description_ref(slots_get(slots, (int64_t)sqe_addr3(sqe))));
}

/* A thread with no ring can send one too, and its completion may be read before this returns. */
void ring_registering(struct task *task, const struct call_event *call)
{
	struct io_uring_sqe sqe;

	if (call->args[1].value == REGISTER_SEND_MSG_RING &&
	    read_whole(task, call->args[2].value, &sqe, sizeof(sqe)) &&
	    sqe.addr == RING_MESSAGE_DATA)
		send_message(NULL, task, &sqe);
}

void ring_entry_effects(struct ring *ring, struct task *task, const struct io_uring_sqe *sqe,
			struct request *request)
{
	int64_t slot = (int64_t)sqe->file_index - 1;

	switch (sqe->opcode) {
	case IORING_OP_CLOSE:
		return slots_set(&ring->slots, slot, NULL);
	case OPCODE_PIPE:
		slots_set(&ring->slots, slot, NULL);
		return slots_set(&ring->slots, sqe->file_index ? slot + 1 : NONE, NULL);
	case IORING_OP_FILES_UPDATE:
		if ((uint32_t)sqe->off == FILE_INDEX_ALLOC)
			return;
		request->refill = (struct refill){&ring->slots, (uint32_t)sqe->off, sqe->len};
		return update_slots(ring, task, request->refill.first, sqe->addr, sqe->len);
	case OPCODE_FIXED_FD_INSTALL:
		/* The model will take the new fd for an unrelated one, though it shares the offset.
		 */
		if (slots_get(&ring->slots, sqe->fd))
			slots_get(&ring->slots, sqe->fd)->unseen_moves = true;
		return;
	case OPCODE_MSG_RING:
		return send_message(&ring->slots, task, sqe);
	default:
		return;
	}
}
