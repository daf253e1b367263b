#include "model/clones.h"

#include <linux/fs.h>

#include "event/encoding.h"
#include "event/layout.h"
#include "model/descriptions.h"

enum { REQUEST = 1, ARGUMENT = 2 };
/* The fields of struct file_clone_range. */
enum { SOURCE_FD, SOURCE_OFFSET, LENGTH, TARGET_OFFSET };

bool call_is_clone(const struct call_event *event)
{
	uint32_t request = (uint32_t)event->args[REQUEST].value;

	return event->row->action == DOES_IOCTL && (request == FICLONE || request == FICLONERANGE);
}

static int64_t bytes_from(struct model_context *context, int fd, uint64_t offset)
{
	struct fd_facts facts;

	if (!context->view->describe(context->view, fd, false, &facts))
		return NONE;

	uint64_t size = facts.file->size;

	file_unref(facts.file);
	return (int64_t)(size - MIN(offset, size));
}

void clone_leave(struct model_context *context, struct model_call *call)
{
	struct call_event *event = &call->event;
	struct cursor cursor = bytes_cursor(event->args[ARGUMENT].in);
	struct record range = {.values = {[SOURCE_FD] = event->args[ARGUMENT].value}};

	if ((uint32_t)event->args[REQUEST].value == FICLONERANGE &&
	    !record_take(&cursor, layout_by_id(LAYOUT_file_clone_range), &range))
		return;

	int fd = (int)range.values[SOURCE_FD];
	const struct description *source = fd >= 0 ? model_find(context, fd) : NULL;

	if (!source)
		return;
	event->op = OP_COPY;
	event->target = event->source;
	event->source = (struct subject){.file = file_ref(source->file), .fd = fd, .offset = NONE};
	if (!call_succeeded(event))
		return;
	event->source.offset = (int64_t)range.values[SOURCE_OFFSET];
	event->target.offset = (int64_t)range.values[TARGET_OFFSET];
	/* A length of 0 means all the rest. */
	event->bytes = range.values[LENGTH] ? (int64_t)range.values[LENGTH]
					    : bytes_from(context, fd, range.values[SOURCE_OFFSET]);
}
