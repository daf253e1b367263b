#include "capture/stops/shield.h"

#include <errno.h>

#include "capture/core/calls.h"
#include "capture/stops/leaving.h"
#include "capture/stops/shield_calls.h"
#include "tracee/proc.h"
#include "tracee/sequel.h"

/* Reruns in a row with no stop to explain them. After so many, the EINTR is taken as real. */
enum { MAX_UNEXPLAINED = 16 };

struct shield {
	struct task *task;
	struct raw_call original;
	uint64_t done; /* bytes, if it is a transfer; 0 for a wait */
	struct sequel sequel;
	bool is_in_sequel;
	bool running;  /* between the rerun's entry and exit */
	bool restarts; /* the kernel runs it again, and only the deadline is ours */
	unsigned unexplained;
	struct timer deadline;
	int64_t timeout, began;
	bool timed_out;
	int64_t timeout_result;
};

void shield_drop(struct task *task)
{
	if (task->shield)
		timer_cancel(&task->tracer->timers, &task->shield->deadline);
	free(TAKE(task->shield));
}

bool shield_holds_registers(const struct task *task)
{
	return task->shield && task->shield->done;
}

bool shield_reruns_wait(const struct task *task)
{
	return task->shield && !task->shield->done && !task->shield->restarts;
}

static void rerun(struct task *task, const struct raw_call *call)
{
	struct registers registers;

	if (!registers_get(&registers, task->tid, call->arch))
		return;
	registers_rerun(&registers, call);
	registers_set(&registers, task->tid);
}

/* That of another task with the same memory, or none. */
static struct sequel others_sequel(const struct task *task)
{
	for (const struct task *other = task->tracer->tasks; other; other = other->hh.next)
		if (other != task && other->shield && other->shield->sequel.code &&
		    other->process->space == task->process->space)
			return other->shield->sequel;
	return (struct sequel){0};
}

/* A command that has the filter does not outlive the tracer. */
static void start_transfer(struct shield *shield, uint64_t done)
{
	const struct task *task = shield->task;

	shield->done = done;
	if (task->tracer->has_filter || shield->original.arch != ARCH_NATIVE)
		return;
	shield->sequel = others_sequel(task);
	if (!shield->sequel.code)
		shield->sequel = sequel_place(task->tid);
}

static void transfer_rest(struct task *task, const struct raw_call *rest)
{
	struct shield *shield = task->shield;
	struct registers registers;

	if (!registers_get(&registers, task->tid, rest->arch))
		return;
	shield->is_in_sequel = sequel_rerun(shield->sequel, &registers, task->tid,
					    &shield->original, shield->done, rest);
	registers_set(&registers, task->tid);
}

bool shield_can_end_alone(const struct task *task)
{
	return task->shield && task->shield->is_in_sequel;
}

void shield_keep_sequel(const struct task *task)
{
	for (const struct task *other = task->tracer->tasks; other; other = other->hh.next)
		if (other->shield && other->process->space == task->process->space)
			other->shield->sequel.is_ours = false;
}

/* Gives the program its registers and its result. */
static int64_t settle(struct task *task, int64_t result)
{
	const struct raw_call *original = &task->shield->original;
	const struct sequel sequel = task->shield->sequel;
	struct registers registers;

	if (registers_get(&registers, task->tid, original->arch)) {
		registers_return(&registers, original, result);
		if (sequel.code)
			registers_set_sp(&registers, original->sp);
		if (registers_set(&registers, task->tid) && sequel.code &&
		    !others_sequel(task).code)
			sequel_wipe(sequel, task->tid);
	}
	leaving_settle(task);
	shield_drop(task);
	return result;
}

/* The rerun has the full timeout again, so it is cut off where the first would have ended. */
static void on_deadline(struct timer *timer)
{
	struct shield *shield = container_of(timer, struct shield, deadline);

	shield->timed_out = true;
	if (shield->running)
		task_interrupt(shield->task);
}

static struct shield *raise_shield(struct task *task, const struct raw_call *call)
{
	task->shield = NEW(struct shield);
	task->shield->task = task;
	task->shield->original = *call;
	return task->shield;
}

static bool try_shield(struct task *task, const struct raw_call *call, int64_t result,
		       int64_t began)
{
	struct wait_terms terms;
	struct raw_call rest;

	if (is_restart(result) ? restart_terms_of(task, call, &terms)
			       : result == -EINTR && wait_terms_of(task, call, &terms)) {
		struct shield *shield = raise_shield(task, call);

		shield->timeout_result = terms.timeout_result;
		shield->timeout = terms.timeout;
		shield->began = began;
		if (terms.timeout != NONE)
			timer_set(&task->tracer->timers, &shield->deadline, began + terms.timeout,
				  on_deadline);
		shield->restarts = is_restart(result);
		if (!shield->restarts)
			rerun(task, call);
		return true;
	}
	if (result > 0 && transfer_was_cut(task, call, (uint64_t)result, &rest)) {
		start_transfer(raise_shield(task, call), (uint64_t)result);
		transfer_rest(task, &rest);
		return true;
	}
	return false;
}

bool shield_has_deadline(const struct task *task, int64_t *began, int64_t *timeout)
{
	if (!task->shield || !(task->shield->deadline.prev || task->shield->timed_out))
		return false;
	*began = task->shield->began;
	*timeout = task->shield->timeout;
	return true;
}

void shield_leave_to_kernel(struct task *task)
{
	const struct raw_call *call = task->shield ? &task->shield->original : NULL;
	struct registers registers;

	if (shield_reruns_wait(task) && registers_get(&registers, task->tid, call->arch)) {
		registers_return(&registers, call, -RESTART_NO_HANDLER);
		registers_set_number(&registers, (int)call->number);
		registers_set(&registers, task->tid);
	}
	if (call && task->call)
		task->call->interrupted = true;
	shield_drop(task);
}

bool shield_entry(struct task *task)
{
	struct shield *shield = task->shield;

	if (!shield)
		return false;
	shield->running = true;
	if (shield->timed_out)
		task_interrupt(task);
	return true;
}

static bool leave_transfer(struct task *task, int64_t *result)
{
	struct shield *shield = task->shield;
	struct raw_call rest;

	if (*result > 0)
		shield->done += (uint64_t)*result;
	if ((*result > 0 || is_restart(*result)) &&
	    transfer_was_cut(task, &shield->original, shield->done, &rest)) {
		transfer_rest(task, &rest);
		return true;
	}
	*result = settle(task, (int64_t)shield->done);
	return false;
}

static bool leave_wait(struct task *task, int64_t *result)
{
	struct shield *shield = task->shield;

	if (shield->restarts && is_restart(*result)) {
		if (!shield->timed_out)
			return true;
		*result = settle(task, shield->timeout_result);
		return false;
	}
	if (shield->restarts || *result != -EINTR) {
		shield_drop(task);
		return false;
	}
	if (shield->timed_out || ++shield->unexplained > MAX_UNEXPLAINED) {
		*result = settle(task, shield->timed_out ? shield->timeout_result : -EINTR);
		return false;
	}
	rerun(task, &shield->original);
	return true;
}

bool shield_exit(struct task *task, int64_t *result)
{
	if (task->shield) {
		task->shield->running = false;
		return task->shield->done ? leave_transfer(task, result) : leave_wait(task, result);
	}
	if (task->call && task->call->model.event.flags & CALL_INJECTED)
		return false;
	/* Another thread may take the signal that woke this one, so we do not wait to see it. */
	return try_shield(task, &task->raw, *result, task->entered_at);
}

/* The call that the task is leaving with a result that a wake-up may have spoilt. */
static bool leaves_woken_call(struct task *task, struct raw_call *call, int64_t *result)
{
	struct wait_terms terms;

	if (!leaving_call(task, call, result))
		return false;
	if (is_restart(*result))
		return restart_terms_of(task, call, &terms);
	/* The kernel may have set up a restart already, with the call's number in that register. */
	if (call->arch != ARCH_AARCH64 && *result == (int64_t)call->number)
		return false;
	/* At the start of an i386 handler that register holds the signal's number. */
	return *result == -EINTR || *result > (call->arch == ARCH_I386 ? NSIG : 0);
}

void shield_woken(struct task *task)
{
	struct raw_call call;
	int64_t result;

	if (task->shield)
		task->shield->unexplained = 0;
	else if (leaves_woken_call(task, &call, &result))
		/* The call did not stop at its entry, so its timeout can only count from now. */
		try_shield(task, &call, result, task->tracer->now);
}

static bool is_ignored(const struct task *task, int signal)
{
	struct proc_status status;

	return proc_status(task->tid, &status) && proc_ignored_signals(&status) >> (signal - 1) & 1;
}

bool shield_yield(struct task *task, int64_t *result)
{
	struct raw_call call;

	/* Settling a spoilt call as it stands keeps a later SIGCONT from reviving it. */
	if (!task->shield) {
		if (!leaves_woken_call(task, &call, result) || is_restart(*result))
			return false;
		raise_shield(task, &call);
		settle(task, *result);
		return false;
	}
	if (task->shield->restarts) {
		shield_drop(task);
		if (task->call)
			task->call->interrupted = true;
		return false;
	}
	*result = settle(task, task->shield->done ? (int64_t)task->shield->done : -EINTR);
	return true;
}

bool shield_signal(struct task *task, int signal, int64_t *result)
{
	struct raw_call call;

	if (!task->shield && !leaves_woken_call(task, &call, result))
		return false;
	if (!is_ignored(task, signal)) {
		leaving_settle(task);
		/* A SIGCONT may call the group stop off, but the call has been interrupted. */
		return (task->shield || is_stop_signal(signal)) && shield_yield(task, result);
	}
	shield_woken(task);
	return false;
}
