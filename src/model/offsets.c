#include "model/offsets.h"

#include <sys/uio.h>

#include "event/arguments.h"
#include "event/constants.h"

enum { WRITE_NO_APPEND = 0x20 }; /* RWF_NOAPPEND, Linux 6.9 */

static enum arg_role role_of(enum side side)
{
	return side == SOURCE ? ROLE_SOURCE : ROLE_TARGET;
}

static bool transfers(const struct call_event *event)
{
	return event->op == OP_READ || event->op == OP_WRITE || event->op == OP_COPY;
}

static bool appends(const struct call_event *event, const struct description *description)
{
	if (event->op != OP_WRITE)
		return false;

	int index = call_arg_index(event->row, "flags");
	bool has_flags = index >= 0 && event->row->args[index].detail == SET_rwf;
	uint64_t flags = has_flags ? event->args[index].value : 0;

	return flags & RWF_APPEND || (description->appends && !(flags & WRITE_NO_APPEND));
}

static void begin_movement(struct model_context *context, struct model_call *call, enum side side)
{
	struct description *description = call->held[side];
	struct movement *movement = &call->movements[side];

	*movement = (struct movement){
		.description = description,
		.before = description->unseen_moves ? NONE : description->offset,
		.after = NONE,
		.move = ++description->moves,
		.alone = description->movers++ == 0,
		.appends = appends(&call->event, description),
	};
	if (movement->before == NONE && movement->alone && call->wants_offsets &&
	    call->event.op != OP_SEEK)
		movement->before =
			context->view->position(context->view, subject_of(call, side)->fd);
}

/* Such a copy reads and writes at one offset, and moves it once. */
static bool copies_onto_itself(const struct model_call *call)
{
	return call->event.op == OP_COPY && call->movements[SOURCE].description &&
	       call->movements[SOURCE].description == call->held[TARGET] &&
	       call_given_offset(&call->event, ROLE_TARGET) == NONE;
}

void offsets_enter(struct model_context *context, struct model_call *call)
{
	const struct call_event *event = &call->event;

	for (enum side side = SOURCE; side <= TARGET; side++) {
		const struct description *description = call->held[side];
		struct subject *subject = subject_of(call, side);

		if (subject->fd == NONE)
			continue;

		int64_t given =
			event->op == OP_SEEK ? NONE : call_given_offset(event, role_of(side));

		/* Linux appends to an O_APPEND file whatever offset pwrite gives. */
		if (given != NONE)
			subject->offset = description && appends(event, description) ? NONE : given;
		else if (description && description->seekable && !call->skipped &&
			 (transfers(event) || event->op == OP_SEEK) && !copies_onto_itself(call))
			begin_movement(context, call, side);
	}
}

void model_learn_side(struct model_call *call, enum side side, int64_t position)
{
	struct movement *movement = &call->movements[side];

	if (movement->description && movement->before == NONE)
		movement->before = MAX(position, (int64_t)NONE);
}

bool model_read_ends(struct model_context *context, struct model_call *call)
{
	bool any = false;

	for (enum side side = SOURCE; side <= TARGET && call->wants_offsets; side++) {
		struct movement *movement = &call->movements[side];

		if (!movement->description || !movement->alone || call->event.op == OP_SEEK ||
		    !(movement->appends || movement->description->unseen_moves))
			continue;
		movement->after =
			context->view->position(context->view, subject_of(call, side)->fd);
		any = true;
	}
	return any;
}

static int64_t seek_result(const struct call_event *event)
{
	int64_t offset = NONE;

	if (!call_succeeded(event))
		return NONE;
	if (event->row->result == RET_OFFSET)
		return MAX(event->ret, (int64_t)NONE);

	struct bytes result = event->args[call_arg_index(event->row, "result")].out;

	if (result.data && result.size == sizeof(offset))
		memcpy(&offset, result.data, sizeof(offset));
	return offset;
}

/* Where a transfer began that no other traced call overlapped. */
static int64_t transfer_start(struct model_context *context, struct model_call *call,
			      enum side side)
{
	const struct movement *movement = &call->movements[side];
	bool shared = movement->description->unseen_moves;
	int64_t bytes = MAX(call->event.bytes, (int64_t)0);

	if (!shared && !movement->appends)
		return movement->before;
	if (!call->wants_offsets)
		return NONE;

	int64_t after =
		movement->after != NONE
			? movement->after
			: context->view->position(context->view, subject_of(call, side)->fd);

	if (after < bytes)
		return NONE;
	/* An append jumps to the end, but an untraced process may have moved a shared offset too.
	 */
	if (movement->appends && (!shared || movement->before == 0))
		return after - bytes;
	return after - bytes == movement->before ? movement->before : NONE;
}

static void end_movement(struct model_context *context, struct model_call *call, enum side side)
{
	const struct call_event *event = &call->event;
	const struct movement *movement = &call->movements[side];
	struct description *description = movement->description;
	struct subject *subject = subject_of(call, side);

	description->movers--;
	/* Of two calls that overlap, only the kernel knows which came first. */
	if (!movement->alone || description->moves != movement->move ||
	    !(event->flags & CALL_RETURNED)) {
		description->offset = NONE;
	} else if (event->op == OP_SEEK) {
		if (!event->error)
			description->offset = subject->offset;
	} else if (movement->appends && event->bytes <= 0) {
		description->offset = movement->before;
	} else {
		subject->offset = transfer_start(context, call, side);
		description->offset = subject->offset == NONE
					      ? NONE
					      : subject->offset + MAX(event->bytes, (int64_t)0);
	}
}

void offsets_leave(struct model_context *context, struct model_call *call)
{
	if (call->event.op == OP_SEEK && !call->skipped)
		call->event.source.offset = seek_result(&call->event);
	for (enum side side = SOURCE; side <= TARGET; side++)
		if (call->movements[side].description)
			end_movement(context, call, side);
	if (copies_onto_itself(call))
		call->event.target.offset = call->event.source.offset;
	call->movements[SOURCE].description = call->movements[TARGET].description = NULL;
}
