/* -k: gives calls their stacks, and keeps the unwinder told about mappings. */
#include "capture/stacks/stacks.h"

#include "base/clock.h"
#include "capture/core/calls.h"

#define LATE_NAMES_PERIOD (500 * MILLISECOND)

struct stacks_extension {
	struct extension extension;
	struct tracer *tracer;
	struct unwinder *unwinder;
	int64_t asked_at;
};

static struct stacks_extension *stacks_of(struct extension *extension)
{
	return container_of(extension, struct stacks_extension, extension);
}

static struct unwind_space *space_of(struct extension *extension, const struct task *task)
{
	void **slot = &task->process->space->slots[EXTENSION_STACKS];

	if (!*slot)
		*slot = unwind_space_new(stacks_of(extension)->unwinder, task->process->pid);
	return *slot;
}

struct stack *stacks_unwind(struct task *task, struct unwind_proof *proof)
{
	struct extension *extension = task->tracer->extensions[EXTENSION_STACKS];

	if (!extension || !tracer_is_recording(task->tracer))
		return NULL;
	return unwind_stack(space_of(extension, task), task->tid, proof);
}

struct stack *task_stack(struct task *task)
{
	return stacks_unwind(task, NULL);
}

static void call_entered(struct extension *extension UNUSED, struct task *task,
			 struct open_call *call)
{
	if (call->selected && !call->stack)
		call->stack = task_stack(task);
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	const struct call_event *event = &call->model.event;
	const struct file *file = event->source.file;
	bool readable =
		file && file->path && !(task->tracer->serves_fuse && fstype_is_fuse(file->fstype));
	uint64_t start;

	if (task_is_reported(task) && call_maps_code(event, &start))
		unwind_space_mapped(space_of(extension, task), task->tid, start,
				    event->args[1].value, readable ? file->path->data : NULL);
}

static void send_name(void *context, const struct frame *frame)
{
	struct tracer *tracer = context;
	struct event event = tracer_event(tracer, NULL, EVENT_NAME, tracer->now);

	event.name = *frame;
	tracer_emit(tracer, &event);
}

static void send_late_names(struct tracer *tracer, const struct space *space)
{
	if (space->slots[EXTENSION_STACKS] && tracer->pipeline.emitter.sink)
		unwind_space_late_names(space->slots[EXTENSION_STACKS], send_name, tracer);
}

static void finish(struct extension *extension)
{
	struct tracer *tracer = stacks_of(extension)->tracer;

	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		if (task == task->process->threads)
			send_late_names(tracer, task->process->space);
}

static bool tick(struct extension *extension)
{
	struct stacks_extension *stacks = stacks_of(extension);

	if (stacks->tracer->now - stacks->asked_at >= LATE_NAMES_PERIOD) {
		stacks->asked_at = stacks->tracer->now;
		finish(extension);
	}
	return false;
}

static void space_freed(struct extension *extension, struct space *space)
{
	send_late_names(stacks_of(extension)->tracer, space);
	if (space->slots[EXTENSION_STACKS])
		unwind_space_free(space->slots[EXTENSION_STACKS]);
}

static void free_stacks(struct extension *extension)
{
	unwinder_free(stacks_of(extension)->unwinder);
	free(stacks_of(extension));
}

int stacks_init(struct tracer *tracer)
{
	if (!tracer->options->stacks)
		return 0;

	struct unwinder *unwinder = unwinder_new(&tracer->options->unwind);

	if (!unwinder)
		return -1;
	unwinder_set_guard(unwinder, tracer_may_hang, tracer);

	struct stacks_extension *stacks = NEW(struct stacks_extension);

	stacks->tracer = tracer;
	stacks->unwinder = unwinder;
	stacks->extension = (struct extension){
		.call_entered = call_entered,
		.call_returned = call_returned,
		.space_freed = space_freed,
		.tick = tick,
		.finish = finish,
		.free = free_stacks,
	};
	tracer->extensions[EXTENSION_STACKS] = &stacks->extension;
	traps_add_code_mappings(&tracer->traps);
	return 0;
}
