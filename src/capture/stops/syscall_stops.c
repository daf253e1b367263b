#include "capture/stops/syscall_stops.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/error.h"
#include "capture/core/calls.h"
#include "capture/core/tracer.h"
#include "capture/stops/filter.h"
#include "capture/stops/guard.h"
#include "capture/stops/leaving.h"
#include "capture/stops/shield.h"
#include "tracee/proc.h"

static bool get_info(const struct task *task, struct __ptrace_syscall_info *info)
{
	return ptrace(PTRACE_GET_SYSCALL_INFO, task->tid, sizeof(*info), info) > 0;
}

bool syscall_get_registers(struct task *task, struct registers *registers)
{
	struct __ptrace_syscall_info info;
	enum arch arch;

	return get_info(task, &info) && arch_from_audit(info.arch, &arch) &&
	       registers_get(registers, task->tid, arch);
}

static void begin(struct task *task, const struct raw_call *raw)
{
	struct tracer *tracer = task->tracer;
	struct model_context context = task_context(task);
	struct open_call *call = call_prepare(task, &context, raw);

	if (!call)
		return;
	/* An extension may delay the call, and then the delay counts. */
	EACH_EXTENSION(tracer, call_entered, task, call);
	call_begin(call, &context, tracer->now);
	call->began = clock_now();
}

/* Completes the event. The caller sends it, after resuming the task if it can. */
static struct open_call *end(struct task *task, int64_t result)
{
	struct open_call *call = task->call;
	struct model_context context = task_context(task);

	if (!call)
		return NULL;
	EACH_EXTENSION(task->tracer, call_returning, task, call, &result);
	call_end(call, &context, result, task->tracer->now);
	guard_call_ended(task, &call->model.event);
	EACH_EXTENSION(task->tracer, call_returned, task, call);
	return call;
}

void syscall_complete(struct task *task, int64_t result)
{
	struct open_call *call = end(task, result);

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

	if (!syscall_get_registers(task, &registers))
		return;
	registers_set_number(&registers, -1);
	registers_set_result(&registers, -ENOSYS);
	registers_set(&registers, task->tid);
}

static void explain_foreign_arch(struct task *task)
{
	if (task->reported && tracer_first_time(task->tracer, NOTICE_FOREIGN_ARCH))
		tracer_emit_gap(
			task->tracer, task,
			(struct gap_event){GAP_UNTRACED,
					   "calls of an architecture that iotrace does not decode",
					   NONE, NONE});
}

void syscall_check_arch(struct task *task)
{
	struct __ptrace_syscall_info info;
	enum arch arch;

	if (get_info(task, &info) && !arch_from_audit(info.arch, &arch))
		explain_foreign_arch(task);
}

static bool read_raw_call(const struct __ptrace_syscall_info *info, struct raw_call *raw)
{
	if (!arch_from_audit(info->arch, &raw->arch))
		return false;
	raw->number = info->entry.nr;
	raw->ip = info->instruction_pointer;
	raw->sp = info->stack_pointer;
	for (size_t i = 0; i < ARRAY_SIZE(raw->args); i++)
		raw->args[i] = raw->arch == ARCH_I386 ? (uint32_t)info->entry.args[i]
						      : info->entry.args[i];
	return true;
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

static void on_entry(struct task *task, const struct __ptrace_syscall_info *info)
{
	struct raw_call *raw = &task->raw;

	/* After a plain entry stop the seccomp stop of the same call may follow. */
	task->in_syscall = info->op == PTRACE_SYSCALL_INFO_ENTRY;
	task->row = NULL;
	task->cloning = false;
	task->entered_at = task->tracer->now;
	if (!read_raw_call(info, raw)) {
		raw->number = UINT64_MAX;
		explain_foreign_arch(task);
		return;
	}
	leaving_entered(task);
	if (is_intercepted(task))
		return;
	if (shield_entry(task)) {
		task->in_syscall = true;
		return;
	}

	const struct call *row = call_by_number(raw->arch, raw->number);

	if (row && traps_match(&task->tracer->traps, row->id, raw->arch, raw->args))
		task->row = row;
	if (!restarts(task) && task->row && task->modelled)
		begin(task, raw);
	if ((task->row && guard_entry(task)) || task->call)
		task->in_syscall = true;
}

/* A filter's SECCOMP_RET_TRAP or _KILL leaves what was in the result's register at the entry. */
static bool was_trapped(const struct task *task, int64_t result)
{
	struct __ptrace_peeksiginfo_args range = {.nr = 8};
	siginfo_t pending[8];
	uint64_t at_entry = task->raw.arch == ARCH_AARCH64 ? task->raw.args[0] : task->raw.number;

	if (!task->own_filter || (uint64_t)result != at_entry)
		return false;
	for (long i = ptrace(PTRACE_PEEKSIGINFO, task->tid, &range, pending); i > 0; i--)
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
	task->in_syscall = true;
	task->row = NULL;

	struct open_call *ended = on_exit_stop(task, result);

	if (ended)
		call_emit(ended);
}

void on_syscall_stop(struct task *task)
{
	struct __ptrace_syscall_info info;
	struct open_call *ended = NULL;

	task->tracer->statistics.call_stops++;
	if (!get_info(task, &info))
		return;
	if (info.op == PTRACE_SYSCALL_INFO_NONE)
		return; /* killed since: it is at its exit stop, which is still to be reported */
	if (info.op == PTRACE_SYSCALL_INFO_EXIT)
		ended = on_exit_stop(task, info.exit.rval);
	else if (info.op == PTRACE_SYSCALL_INFO_SECCOMP && info.seccomp.ret_data != FILTER_TAG)
		refuse(task);
	else if (info.op == PTRACE_SYSCALL_INFO_ENTRY || !task->in_syscall)
		on_entry(task, &info);
	task_resume(task, 0);
	if (ended)
		call_emit(ended);
}

bool syscall_put_off(struct task *task)
{
	struct __ptrace_syscall_info info;
	struct proc_status status;
	struct registers registers;
	struct raw_call raw;

	if (!get_info(task, &info) || info.op != PTRACE_SYSCALL_INFO_ENTRY ||
	    !read_raw_call(&info, &raw))
		return false;
	/* A filter would judge the skipped call, as number -1, and might kill the task for it. */
	if (shield_holds_registers(task) || !proc_status(task->tid, &status) ||
	    status.seccomp_mode || !registers_get(&registers, task->tid, raw.arch))
		return false;
	registers_rerun(&registers, &raw);
	return registers_set(&registers, task->tid);
}

bool syscall_check_handler(struct task *task)
{
	struct registers registers;

	if (!task->call || !task->call->interrupted || !syscall_get_registers(task, &registers) ||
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
