/* -k: gives calls their stacks, and keeps the unwinder told about mappings. */
#include "capture/stacks/stacks.h"

#include "base/clock.h"
#include "capture/core/calls.h"

#define LATE_NAMES_PERIOD (500 * MILLISECOND)
/* While names are awaited, we look for them at periods that double from the one to the other. */
#define FIRST_NAMES_PERIOD (250 * MICROSECOND)
#define LAST_NAMES_PERIOD (16 * MILLISECOND)

/* Held events go out in batches, between which stops are served. */
enum { RELEASED_AT_ONCE = 128 };

struct stacks_extension {
	struct extension extension;
	struct tracer *tracer;
	struct unwinder *unwinder;
	int64_t asked_at;
	struct timer names_timer;
	int64_t names_period;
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

static void on_names_timer(struct timer *timer)
{
	struct stacks_extension *stacks = container_of(timer, struct stacks_extension, names_timer);
	struct tracer *tracer = stacks->tracer;
	bool awaits_names = unwinder_collect_names(stacks->unwinder);
	bool has_ready = emitter_release(&tracer->pipeline.emitter, RELEASED_AT_ONCE);

	stacks->names_period = has_ready ? MICROSECOND
					 : MIN(MAX(2 * stacks->names_period, FIRST_NAMES_PERIOD),
					       LAST_NAMES_PERIOD);
	if (awaits_names || has_ready)
		timer_set(&tracer->timers, timer, clock_now() + stacks->names_period,
			  on_names_timer);
}

static void await_names(struct emitter *emitter)
{
	struct tracer *tracer = container_of(emitter, struct tracer, pipeline.emitter);

	unwinder_await_names(stacks_of(tracer->extensions[EXTENSION_STACKS])->unwinder);
}

struct stack *stacks_unwind(struct task *task, struct unwind_proof *proof)
{
	struct tracer *tracer = task->tracer;
	struct extension *extension = tracer->extensions[EXTENSION_STACKS];

	if (!extension || !tracer_is_recording(tracer))
		return NULL;

	struct stacks_extension *stacks = stacks_of(extension);
	struct stack *stack = unwind_stack(space_of(extension, task), task->tid, proof);

	if (stack && stack->unnamed && !stacks->names_timer.prev) {
		stacks->names_period = FIRST_NAMES_PERIOD;
		timer_set(&tracer->timers, &stacks->names_timer, tracer->now + FIRST_NAMES_PERIOD,
			  on_names_timer);
	}
	return stack;
}

struct stack *task_stack(struct task *task)
{
	return stacks_unwind(task, NULL);
}

void stacks_foresee(struct task *task, uint64_t ip, proof_taker take, void *context)
{
	struct extension *extension = task->tracer->extensions[EXTENSION_STACKS];

	if (extension && tracer_is_recording(task->tracer))
		unwind_space_foresee(space_of(extension, task), task->tid, ip - 1, take, context);
}

static void executed(struct extension *extension, struct task *task)
{
	struct call_stop stop;

	if (task->tracer->engine && task_is_reported(task) && task->comm &&
	    ptrace_call_stop(task->tid, true, &stop))
		unwind_space_executed(space_of(extension, task), task->comm->data, stop.call.sp);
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
	timer_cancel(&stacks_of(extension)->tracer->timers, &stacks_of(extension)->names_timer);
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
		.executed = executed,
		.call_entered = call_entered,
		.call_returned = call_returned,
		.space_freed = space_freed,
		.tick = tick,
		.finish = finish,
		.free = free_stacks,
	};
	tracer->extensions[EXTENSION_STACKS] = &stacks->extension;
	tracer->pipeline.emitter.await_names = await_names;
	traps_add_code_mappings(&tracer->traps);
	return 0;
}
