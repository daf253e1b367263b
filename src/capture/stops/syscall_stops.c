#include "capture/stops/syscall_stops.h"

#include <errno.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/core/calls.h"
#include "capture/stops/filter.h"
#include "capture/stops/guard.h"
#include "capture/stops/leaving.h"
#include "capture/stops/shield.h"
#include "capture/stops/unread.h"
#include "tracee/proc.h"

static void begin(struct task *task, const struct raw_call *raw)
{
	struct tracer *tracer = task->tracer;
	struct model_context context = task_context(task);
	struct open_call *call = task_prepare_call(task, &context, raw);

	if (!call)
		return;
	if (call->selected && tracer->engine)
		tracer->statistics
			.stop_reasons[tracer->engine->explain_stop(tracer->engine, task, call)]++;
	/* An extension may delay the call, and then the delay counts. */
	EACH_EXTENSION(tracer, call_entered, task, call);
	task_begin_call(call, &context, tracer->now);
	call->began = clock_now();
}

/* Completes the event. The caller sends it, after resuming the task if it can. */
static struct open_call *end(struct task *task, int64_t result)
{
	struct open_call *call = task->call;
	struct model_context context = task_context(task);
	int64_t seen_at = task->tracer->now;

	if (!call)
		return NULL;
	TELL_ENGINE(task->tracer, call_returning, task, call);
	/* The engine may have sent events, and waited for an output to take them. */
	call->overlooked += task->tracer->now - seen_at;
	EACH_EXTENSION(task->tracer, call_returning, task, call, &result);
	task_end_call(call, &context, result, task->tracer->now);
	EACH_EXTENSION(task->tracer, call_returned, task, call);
	return call;
}

void syscall_complete(struct task *task, int64_t result)
{
	struct open_call *call = end(task, result);

	if (call)
		call_emit(call);
}

/* Injection and probes act at the exit, and the other conditions would bring that stop anyway. */
bool syscall_can_skip_exit(const struct task *task)
{
	const struct tracer *tracer = task->tracer;

	return task->in_syscall && tracer->has_filter && !task->own_filter && !task->settled &&
	       !task->shield && task->hold == NOT_HELD && !tracer->extensions[EXTENSION_INJECT] &&
	       !tracer->extensions[EXTENSION_PROBES];
}

void syscall_skip_exit(struct task *task, int64_t result)
{
	task->in_syscall = false;

	struct open_call *call = end(task, result);

	task_resume(task, 0);
	if (call)
		call_emit(call);
}

/* Whether this entry is the kernel running an interrupted call again. */
static bool restarts(struct task *task)
{
	struct open_call *call = task->call;
	const struct raw_call *raw = &task->raw;

	if (call && call->raw.ip == raw->ip && call->raw.sp == raw->sp &&
	    (call->raw.number == raw->number ||
	     call_by_number(raw->arch, raw->number) == call_by_id(CALL_restart_syscall))) {
		call->interrupted = false;
		return true;
	}
	if (call)
		call_suspend(task);
	return task->suspended && call_take_up(task, raw);
}

/* Untraced, a filter's SECCOMP_RET_TRACE makes the call fail with ENOSYS. */
static void refuse(struct task *task)
{
	struct registers registers;

	if (!ptrace_registers(task->tid, &registers))
		return;
	registers_set_number(&registers, -1);
	registers_set_result(&registers, -ENOSYS);
	registers_set(&registers, task->tid);
}

static void explain_foreign_arch(struct task *task)
{
	if (task_is_reported(task) && tracer_first_time(task->tracer, NOTICE_FOREIGN_ARCH))
		tracer_emit_gap(
			task->tracer, task,
			(struct gap_event){GAP_UNTRACED,
					   "calls of an architecture that iotrace does not decode",
					   NONE, NONE});
}

void syscall_check_arch(struct task *task)
{
	struct call_stop stop;

	if (ptrace_call_stop(task->tid, task->in_syscall, &stop) && stop.is_foreign)
		explain_foreign_arch(task);
}

static bool is_intercepted(struct task *task)
{
	for (size_t id = 0; id < EXTENSION_COUNT; id++) {
		struct extension *extension = task->tracer->extensions[id];

		if (extension && extension->intercept && extension->intercept(extension, task))
			return true;
	}
	return false;
}

/* True if the exit of the task's `raw` has to be seen. */
static bool follow(struct task *task)
{
	const struct raw_call *raw = &task->raw;
	const struct call *row = call_by_number(raw->arch, raw->number);

	if (row && traps_match(&task->tracer->traps, row->id, raw->arch, raw->args))
		task->row = row;
	if (!restarts(task) && task->row && task_is_modelled(task))
		begin(task, raw);
	return (task->row && guard_entry(task)) || task->call;
}

bool syscall_enter_detached(struct task *task)
{
	task->row = NULL;
	task->entered_at = task->tracer->now;
	return follow(task);
}

/* No signal wakes a detached task that would not wake it untraced, so it needs no shield. */
struct open_call *syscall_leave_detached(struct task *task, int64_t result)
{
	if (task->row)
		guard_exit(task, result);
	task->row = NULL;
	return end(task, result);
}

static void on_entry(struct task *task, const struct call_stop *stop)
{
	struct raw_call *raw = &task->raw;

	/* After a plain entry stop the seccomp stop of the same call may follow. */
	task->in_syscall = stop->kind == CALL_STOP_ENTRY;
	task->row = NULL;
	task->clone.entered = false;
	task->entered_at = task->tracer->now;
	if (stop->is_foreign) {
		raw->number = UINT64_MAX;
		explain_foreign_arch(task);
		return;
	}
	*raw = stop->call;
	leaving_entered(task);
	if (ENGINE_SAYS(task->tracer, take_entry, task, raw) || is_intercepted(task))
		return;
	if (shield_entry(task) || follow(task))
		task->in_syscall = true;
}

/* A filter's SECCOMP_RET_TRAP or _KILL leaves what was in the result's register at the entry. */
static bool was_trapped(const struct task *task, int64_t result)
{
	siginfo_t pending[MAX_PENDING_SIGNALS];
	uint64_t at_entry = task->raw.arch == ARCH_AARCH64 ? task->raw.args[0] : task->raw.number;

	if (!task->own_filter || (uint64_t)result != at_entry)
		return false;
	for (size_t i = ptrace_pending_signals(task->tid, pending); i > 0; i--)
		if (pending[i - 1].si_signo == SIGSYS && pending[i - 1].si_code > 0)
			return true;
	return false;
}

static struct open_call *on_exit_stop(struct task *task, int64_t result)
{
	bool entered = task->in_syscall;

	task->in_syscall = false;
	if (!entered)
		return NULL;
	if (task->raw.arch == ARCH_I386)
		result = (int32_t)result;
	if (task->row && was_trapped(task, result)) {
		call_abandon(task);
		return NULL;
	}
	if (task->row)
		guard_exit(task, result);
	if (shield_exit(task, &result))
		return NULL;
	if (task->call && is_restart(result) && !task->call->model.skipped) {
		task->call->interrupted = true;
		return NULL;
	}
	return end(task, result);
}

void syscall_returned(struct task *task, int64_t result)
{
	task->raw = task->call->raw;
	task->entered_at = task->call->began;
	task->in_syscall = true;
	task->row = NULL;

	struct open_call *ended = on_exit_stop(task, result);

	if (ended)
		call_emit(ended);
}

void on_syscall_stop(struct task *task)
{
	struct call_stop stop;
	struct open_call *ended = NULL;

	task->tracer->statistics.call_stops++;
	if (!ptrace_call_stop(task->tid, task->in_syscall, &stop)) {
		task->in_syscall = false;
		return resume_unread(task, 0);
	}
	if (stop.kind == CALL_STOP_NONE)
		return; /* killed since: it is at its exit stop, which is still to be reported */
	if (stop.kind == CALL_STOP_EXIT)
		ended = on_exit_stop(task, stop.result);
	else if (stop.kind == CALL_STOP_SECCOMP && stop.filter_data != FILTER_TAG)
		refuse(task);
	else if (stop.kind == CALL_STOP_ENTRY || !task->in_syscall)
		on_entry(task, &stop);
	task_resume(task, 0);
	if (ended)
		call_emit(ended);
}

bool syscall_put_off(struct task *task)
{
	struct call_stop stop;
	struct proc_status status;
	struct registers registers;

	if (!ptrace_call_stop(task->tid, task->in_syscall, &stop) || stop.kind != CALL_STOP_ENTRY ||
	    stop.is_foreign)
		return false;
	/* A filter would judge the skipped call, as number -1, and might kill the task for it. */
	if (shield_holds_registers(task) || !proc_status(task->tid, &status) ||
	    status.seccomp_mode || !registers_get(&registers, task->tid, stop.call.arch))
		return false;
	registers_rerun(&registers, &stop.call);
	return registers_set(&registers, task->tid);
}

bool syscall_check_handler(struct task *task)
{
	struct registers registers;

	if (!task->call || !task->call->interrupted || !ptrace_registers(task->tid, &registers) ||
	    registers_sp(&registers) == task->call->raw.sp)
		return false;
	/* To restart the call, the kernel makes the handler return to its instruction. */
	if (registers_signal_return_ip(&registers, &task->view.memory) == task->call->raw.ip)
		syscall_complete(task, -EINTR);
	else
		call_suspend(task);
	return true;
}

void syscall_adopt(struct task *task)
{
	struct raw_call raw;
	int64_t result;

	if (!leaving_call(task, &raw, &result))
		return;
	shield_woken(task);
	if (!task->shield && !is_restart(result))
		return;

	const struct call *row = call_by_number(raw.arch, raw.number);

	task->raw = raw;
	task->found_in = (int)raw.number;
	if (row && traps_match(&task->tracer->traps, row->id, raw.arch, raw.args))
		begin(task, &raw);
	if (task->call)
		task->call->interrupted = !task->shield;
}
