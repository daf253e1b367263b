/* Joins --usdt and --span to the stop loop. */
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/error.h"
#include "capture/core/calls.h"
#include "capture/probe/search.h"
#include "unwind/libraries.h"

#define CLEAR_SIGHAND (UINT64_C(1) << 32) /* of clone3 */

enum { LENGTH_ARG = 1, FLAGS_ARG = 3 };

static struct probes *probes_of(struct extension *extension)
{
	return container_of(extension, struct probes, extension);
}

static bool wants_probes(const struct task *task)
{
	return task_is_reported(task) && !task->tracer->loop.detaching;
}

static void turn_all_on(struct extension *extension, struct task *task)
{
	struct probe_space *space = probe_space_of(task);

	probes_turn_on(probes_of(extension), task, 0, UINT64_MAX, !space->searched);
	space->searched = true;
}

static void turn_all_off(const struct task *task)
{
	breakpoints_disarm(&probe_space_of(task)->breakpoints, task->tid);
}

static bool is_interrupt_stop(int status)
{
	return status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) == SIGTRAP;
}

static void stopped(struct extension *extension UNUSED, struct task *task, int status)
{
	probe_task_of(task)->status = status;
	/* A seccomp stop may follow a plain entry stop, with the call still to run. */
	if (WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_SECCOMP)
		sigtrap_stopped(task);
}

static bool intercept(struct extension *extension UNUSED, struct task *task)
{
	sigtrap_entering(task);
	return false;
}

static void attached(struct extension *extension, struct task *task)
{
	int status = probe_task_of(task)->status;

	/* At an exec, the memory is already the new program's. */
	if (!wants_probes(task) || probe_space_of(task)->searched ||
	    status >> 16 == PTRACE_EVENT_EXEC || status >> 16 == PTRACE_EVENT_EXIT)
		return;
	sigtrap_discover(task);
	turn_all_on(extension, task);
	if (is_interrupt_stop(status) && probe_space_of(task)->breakpoints.armed)
		sigtrap_learn(task);
}

static void spawned(struct extension *extension UNUSED, struct task *parent, struct task *child)
{
	struct probe_space *space = probe_space_of(child);

	if (!parent) {
		space->parent_unknown |= !space->searched;
		if (child != child->process->threads)
			sigtrap_of(child)->action = sigtrap_of(child->process->threads)->action;
		else
			sigtrap_discover(child);
		return;
	}
	if (!parent->clone.entered || !(parent->clone.flags & CLEAR_SIGHAND))
		sigtrap_of(child)->action = sigtrap_of(parent)->action;
	if (space != probe_space_of(parent)) {
		breakpoints_copy(&space->breakpoints, &probe_space_of(parent)->breakpoints);
		space->searched = probe_space_of(parent)->searched;
	}
}

/* A thread or a vfork child leaves the memory that it shares as it is. */
static void started(struct extension *extension, struct task *task)
{
	if (task != task->process->threads || task->process->space->references > 1)
		return;
	if (wants_probes(task) || probe_space_of(task)->parent_unknown)
		turn_all_on(extension, task);
	if (!wants_probes(task))
		turn_all_off(task);
}

static void executed(struct extension *extension, struct task *task)
{
	span_thread_clear(&probe_task_of(task)->spans);
	if (!sigtrap_of(task)->action.owed)
		sigtrap_discover(task);
	if (wants_probes(task))
		turn_all_on(extension, task);
}

static bool maps_file(const struct call_event *event)
{
	return event->row->action == DOES_MAP && !event->error &&
	       !(event->args[FLAGS_ARG].value & MAP_ANONYMOUS);
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	const struct call_event *event = &call->model.event;
	uint64_t start;
	bool is_code = call_maps_code(event, &start);

	if (wants_probes(task) &&
	    (is_code || (maps_file(event) && event->args[FLAGS_ARG].value & MAP_FIXED)))
		probes_turn_on(probes_of(extension), task, start,
			       start + event->args[LENGTH_ARG].value, is_code);
}

static bool signalled(struct extension *extension, struct task *task, const siginfo_t *info)
{
	struct probes *probes = probes_of(extension);

	if (!probes_take_signal(probes, task, info))
		return !sigtrap_delivering(task, info);
	if (probes->finished)
		turn_all_off(task);
	return true;
}

static bool needs(struct extension *extension UNUSED, const struct task *task)
{
	return probe_space_of(task)->breakpoints.armed;
}

static void detaching(struct extension *extension, struct task *task)
{
	int status = probe_task_of(task)->status;
	siginfo_t info;

	turn_all_off(task);
	if (status >> 16 == PTRACE_EVENT_STOP)
		probes_take_pending(probes_of(extension), task);
	if (!task->held_signal && (is_interrupt_stop(status) || status >> 8 == SIGTRAP))
		sigtrap_settle(task);
	if (probe_space_of(task)->breakpoints.armed && !task->process->threads->next &&
	    ptrace_get_siginfo(task->tid, &info))
		notice("cannot take the breakpoints out of process %d, which is not dumpable; its next "
		       "probe will kill it",
		       task->process->pid);
}

static void task_freed(struct extension *extension UNUSED, struct task *task)
{
	span_thread_clear(&probe_task_of(task)->spans);
	free(TAKE(task->slots[EXTENSION_PROBES]));
}

static void space_freed(struct extension *extension UNUSED, struct space *base)
{
	AUTO_FREE struct probe_space *space = base->slots[EXTENSION_PROBES];

	if (!space)
		return;
	breakpoints_deinit(&space->breakpoints);
	span_table_clear(&space->spans);
}

static void report_unmatched(const struct probes *probes)
{
	const struct tracer *tracer = probes->tracer;
	const char *unreadable = binaries_unreadable(probes->binaries);
	const char *remedy = tracer->statistics.children_left_out
				     ? "add -f if it is in a child process, or see --list-usdt FILE"
				     : "--list-usdt FILE shows those of a program or library";

	for (const struct pattern *next = probes->selection.patterns; next; next = next->next) {
		if (next->matched)
			continue;
		if (unreadable)
			notice("no probe matched '%s:%s'; %s could not be searched", next->provider,
			       next->name, unreadable);
		else
			notice("no probe matched '%s:%s'; %s", next->provider, next->name, remedy);
	}
}

static void finish(struct extension *extension)
{
	struct probes *probes = probes_of(extension);
	struct tracer *tracer = probes->tracer;

	probes->finished = true;
	for (const struct task *task = tracer->tasks; task; task = task->hh.next)
		turn_all_off(task);
	if (probes->lost_spans)
		tracer_emit_gap(
			tracer, NULL,
			(struct gap_event){GAP_OTHER,
					   "spans were not paired: too many were open, or a "
					   "key could not be read",
					   (int64_t)probes->lost_spans, NONE});
	if (tracer->pipeline.emitter.started)
		report_unmatched(probes);
}

static void free_probes(struct extension *extension)
{
	struct probes *probes = probes_of(extension);

	selection_deinit(&probes->selection);
	binaries_free(probes->binaries);
	free(probes);
}

static int read_options(struct selection *selection, const struct capture_options *options)
{
	for (size_t i = 0; i < options->usdt.count; i++)
		if (selection_add_probe(selection, options->usdt.items[i]) < 0)
			return -1;
	for (size_t i = 0; i < options->spans.count; i++)
		if (selection_add_span(selection, options->spans.items[i]) < 0)
			return -1;
	return 0;
}

int probes_init(struct tracer *tracer)
{
	/* This is how a loader maps the data, with the semaphores, after the code. */
	const struct trap_condition fixed_file = {FLAGS_ARG, MAP_FIXED | MAP_ANONYMOUS, MAP_FIXED};

	if (!tracer->options->usdt.count && !tracer->options->spans.count)
		return 0;
	if (library_load(&unwind_libraries) < 0)
		return -1;

	struct probes *probes = NEW(struct probes);

	probes->tracer = tracer;
	probes->extension = (struct extension){
		.stopped = stopped,
		.intercept = intercept,
		.attached = attached,
		.spawned = spawned,
		.started = started,
		.executed = executed,
		.call_returned = call_returned,
		.signalled = signalled,
		.needs = needs,
		.detaching = detaching,
		.task_freed = task_freed,
		.space_freed = space_freed,
		.finish = finish,
		.free = free_probes,
	};
	probes->binaries = binaries_new(tracer_may_hang, tracer);
	tracer->extensions[EXTENSION_PROBES] = &probes->extension;
	tracer->traps.signal_state = true;
	traps_add_code_mappings(&tracer->traps);
	traps_add_if(&tracer->traps, CALL_mmap, fixed_file);
	traps_add_if(&tracer->traps, CALL_mmap2, fixed_file);
	return read_options(&probes->selection, tracer->options);
}
