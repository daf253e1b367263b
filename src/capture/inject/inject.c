/* -e inject= and -e fault=: makes chosen calls fail, fall short, or take longer. */
#include <signal.h>
#include <sys/wait.h>

#include "base/error.h"
#include "capture/core/task.h"
#include "capture/inject/rule.h"
#include "capture/inject/shorten.h"
#include "event/path_filter.h"

struct inject {
	struct extension extension;
	struct tracer *tracer;
	struct inject_rule *rules;
	const struct inject_rule
		*by_call[CALL_COUNT]; /* as in strace, the last rule for a call wins */
	bool *used;		      /* by rule */
};

struct inject_task {
	struct task *task;
	uint64_t
		stream; /* seeds chance=; made from the task's ancestry, so the same in every run */
	uint64_t children;
	uint64_t counts[CALL_COUNT];
	struct shortening shortening;
	struct timer delay;
	int64_t delay_time;
};

static struct inject *inject_of(struct extension *extension)
{
	return container_of(extension, struct inject, extension);
}

static struct inject_task *inject_task_of(struct task *task)
{
	struct inject_task *state = task->slots[EXTENSION_INJECT];

	if (!state) {
		state = task->slots[EXTENSION_INJECT] = NEW(struct inject_task);
		state->task = task;
	}
	return state;
}

static void spawned(struct extension *extension UNUSED, struct task *parent, struct task *child)
{
	if (parent && task_is_reported(child))
		inject_task_of(child)->stream = rule_mix(inject_task_of(parent)->stream,
							 inject_task_of(parent)->children++);
}

static void end_delay(struct timer *timer)
{
	const struct inject_task *state = container_of(timer, struct inject_task, delay);
	struct task *task = state->task;
	/* A call's duration, which is to hold the whole delay, begins a little after its stop. */
	int64_t end = task->call ? task->call->began + state->delay_time : 0;

	if (task->tracer->now < end)
		timer_set(&task->tracer->timers, timer, end, end_delay);
	else
		task_release(task);
}

/* Only this task waits: the tracer goes on serving the others. */
static void delay(struct task *task, int64_t time)
{
	if (!time || task->tracer->loop.detaching)
		return;
	task_hold(task);
	inject_task_of(task)->delay_time = time;
	timer_set(&task->tracer->timers, &inject_task_of(task)->delay, task->tracer->now + time,
		  end_delay);
}

/* Without its number the call is skipped at the entry, and cannot be restarted or resumed later. */
static void set_result(const struct open_call *call, int64_t result)
{
	struct registers registers;

	if (!registers_get(&registers, call_task(call)->tid, call->raw.arch) ||
	    registers_sp(&registers) != call->raw.sp)
		return;
	registers_set_number(&registers, -1);
	registers_set_result(&registers, result);
	registers_set(&registers, call_task(call)->tid);
}

static bool is_picked(const struct inject_rule *rule, struct task *task,
		      const struct call_event *event)
{
	const struct path_filter *paths = task->tracer->options->paths;
	const char *name = event->row->name;

	/* Before the start, the calls are iotrace's own search for the command. */
	if (!rule || !task_is_reported(task) || !task->tracer->pipeline.emitter.started ||
	    is_anonymous_mapping(event) || (paths && !path_filter_matches(paths, event)))
		return false;

	struct inject_task *state = inject_task_of(task);
	uint64_t stream = state->stream;

	while (*name)
		stream = rule_mix(stream, (uint8_t)*name++);
	return rule_picks(rule, ++state->counts[event->row->id], stream);
}

static void call_entered(struct extension *extension, struct task *task, struct open_call *call)
{
	struct inject *inject = inject_of(extension);
	struct call_event *event = &call->model.event;
	const struct inject_rule *rule = inject->by_call[event->row->id];

	if (!is_picked(rule, task, event))
		return;

	bool shortened = exceeds(event, rule->short_count);

	if (!shortened && !rule->replaces && !rule->signal && !rule->delay_enter &&
	    !rule->delay_exit)
		return;
	inject->used[rule - inject->rules] = true;
	event->flags |= CALL_INJECTED;
	call->model.skipped = rule->replaces;
	if (rule->replaces)
		set_result(call, rule->result);
	if (shortened)
		shorten(&inject_task_of(task)->shortening, call, (uint64_t)rule->short_count);
	if (rule->signal)
		tgkill(task->process->pid, task->tid, rule->signal);
	delay(task, rule->delay_enter);
}

static void call_returning(struct extension *extension, struct task *task, struct open_call *call,
			   int64_t *result)
{
	const struct call_event *event = &call->model.event;
	const struct inject_rule *rule = inject_of(extension)->by_call[event->row->id];

	if (!(event->flags & CALL_INJECTED))
		return;
	if (rule->replaces)
		*result = rule->result;
	if (rule->replaces || exceeds(event, rule->short_count))
		set_result(call, *result);
	delay(task, rule->delay_exit);
}

static void exiting(struct extension *extension UNUSED, struct task *task)
{
	if (task->slots[EXTENSION_INJECT])
		timer_cancel(&task->tracer->timers, &inject_task_of(task)->delay);
}

static void restore_arguments(struct extension *extension UNUSED, struct task *task)
{
	if (task->slots[EXTENSION_INJECT])
		shorten_undo(&inject_task_of(task)->shortening, task);
}

/* At the exit stop, also of a call that is only interrupted: it may never come back. */
static void stopped(struct extension *extension, struct task *task, int wait_status)
{
	if (WIFSTOPPED(wait_status) && WSTOPSIG(wait_status) == (SIGTRAP | 0x80))
		restore_arguments(extension, task);
}

static bool runs_again(const struct open_call *call)
{
	const struct raw_call *now = &call_task(call)->raw;

	return call->raw.ip == now->ip && call->raw.sp == now->sp &&
	       call->raw.number == now->number &&
	       memcmp(call->raw.args, now->args, sizeof(now->args)) == 0;
}

static void shorten_again(const struct inject *inject, const struct open_call *call)
{
	const struct call_event *event = &call->model.event;
	const struct inject_rule *rule = inject->by_call[event->row->id];

	if (event->flags & CALL_INJECTED && exceeds(event, rule->short_count) && runs_again(call))
		shorten(&inject_task_of(call_task(call))->shortening, call,
			(uint64_t)rule->short_count);
}

/* An interrupted call restarts with the arguments that it was given back. */
static bool intercept(struct extension *extension, struct task *task)
{
	if (task->call)
		shorten_again(inject_of(extension), task->call);
	for (const struct open_call *call = task->suspended; call; call = call->outer)
		shorten_again(inject_of(extension), call);
	return false;
}

static void task_freed(struct extension *extension, struct task *task)
{
	exiting(extension, task);
	free(task->slots[EXTENSION_INJECT]);
}

/* Warns of rules that never acted: the user would think that the fault was survived. */
static void finish(struct extension *extension)
{
	const struct inject *inject = inject_of(extension);
	const struct capture_options *options = inject->tracer->options;

	for (size_t i = 0; inject->tracer->pipeline.emitter.started && !options->quiet &&
			   i < options->inject.count;
	     i++)
		if (!inject->used[i])
			notice("%s never applied; see with -c which calls the program makes%s",
			       options->inject.items[i],
			       options->follow ? "" : ", and add -f for its children");
}

static void free_inject(struct extension *extension)
{
	free(inject_of(extension)->rules);
	free(inject_of(extension)->used);
	free(inject_of(extension));
}

static int add_rule(struct inject *inject, struct inject_rule *rule, const char *expression)
{
	bool applies = false;

	if (rule_parse(rule, expression) < 0)
		return -1;
	for (enum call_id id = 0; id < CALL_COUNT; id++) {
		if (!rule->calls.has[id])
			continue;
		inject->by_call[id] = rule;
		traps_add_selected(&inject->tracer->traps, id);
		applies |= rule->short_count == NONE || can_shorten(call_by_id(id));
	}
	return applies ? 0
		       : fail("%s applies to none of its calls; short= is for reads, writes and copies",
			      expression);
}

int inject_init(struct tracer *tracer)
{
	const struct string_list *expressions = &tracer->options->inject;

	if (!expressions->count)
		return 0;

	struct inject *inject = NEW(struct inject);

	inject->extension = (struct extension){
		.stopped = stopped,
		.intercept = intercept,
		.spawned = spawned,
		.call_entered = call_entered,
		.call_returning = call_returning,
		.exiting = exiting,
		.detaching = restore_arguments,
		.task_freed = task_freed,
		.finish = finish,
		.free = free_inject,
	};
	inject->tracer = tracer;
	inject->rules = xcalloc(expressions->count, sizeof(*inject->rules));
	inject->used = xcalloc(expressions->count, sizeof(*inject->used));
	tracer->extensions[EXTENSION_INJECT] = &inject->extension;
	for (size_t i = 0; i < expressions->count; i++)
		if (add_rule(inject, &inject->rules[i], expressions->items[i]) < 0)
			return -1;
	return 0;
}
