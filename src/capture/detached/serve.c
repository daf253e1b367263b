/*
 * A thread waits only so long. What was read of it counts only if the answer then finds it still
 * waiting: otherwise it has paused the recording and run on.
 */
#include "capture/detached/serve.h"

#include <sys/wait.h>

#include "base/clock.h"
#include "capture/detached/audit.h"
#include "capture/detached/calls.h"
#include "capture/detached/loss.h"
#include "capture/detached/move.h"
#include "capture/detached/phases.h"
#include "capture/detached/threads.h"
#include "capture/stops/signal_stops.h"
#include "capture/stops/syscall_stops.h"

#define AUDIT_PERIOD (200 * MILLISECOND)

/* False if it comes too late. */
static bool answer(struct task *task, struct mailbox *mailbox, enum mailbox_state state)
{
	uint32_t asked = MAILBOX_ASKED;

	TELL_ENGINE(task->tracer, resuming, task, 0);
	if (!__atomic_compare_exchange_n(&mailbox->state, &asked, state, false, __ATOMIC_SEQ_CST,
					 __ATOMIC_SEQ_CST))
		return false;
	futex_wake(&mailbox->state);
	return true;
}

/* The stub has this too, but the journal can be trusted and takes no call to read. */
static uint64_t site_of(const struct detached_space *space, uint64_t fallback)
{
	const struct patches *patches = &space->journal.patches;

	for (size_t i = 0; i < patches->site_count; i++)
		if (patches->sites[i].stub + STUB_FALLBACK == fallback)
			return patches->sites[i].ip;
	return 0;
}

static void serve_entry(struct detached_space *space, struct task *task, const struct lane *lane)
{
	struct mailbox *mailbox = mailbox_of(lane);

	if (task->tracer->now - task->detached->audited_at > AUDIT_PERIOD)
		audit_check(task);
	task->raw = (struct raw_call){
		ARCH_NATIVE, lane->number, {0}, site_of(space, lane->fallback), lane->sp};
	memcpy(task->raw.args, lane->args, sizeof(task->raw.args));

	const char *obstacle = call_prepare(space->engine, task);

	if (obstacle)
		phase_remove(space, obstacle);
	/* Its own calls on the way out show the stop first, so it enters this one under ptrace. */
	if (obstacle || mailbox->kind == REQUEST_STOP || call_needs_ptrace(&task->raw)) {
		task->detached->owes_call = thread_interrupt(task);
		if (!task->detached->owes_call)
			return loss_declare(space);
		/* Should we die before that entry, a new thread would inherit this lane. */
		mailbox->is_detached = false;
		answer(task, mailbox, MAILBOX_PASS);
		return;
	}
	move_lend_registers(task, lane);

	bool follows = syscall_enter_detached(task);

	move_end_lending();
	if (!answer(task, mailbox, follows ? MAILBOX_FOLLOW : MAILBOX_PASS))
		loss_drop_call(task);
}

static void answer_and_send(struct task *task, struct mailbox *mailbox, struct open_call *ended)
{
	if (!answer(task, mailbox, MAILBOX_PASS) && ended)
		ended->selected = false;
	if (ended)
		call_emit(ended);
}

static void serve_exit(struct task *task, const struct lane *lane)
{
	struct mailbox *mailbox = mailbox_of(lane);

	if (task->call && mailbox->has_entry_record)
		model_learn_start(&task->call->model, lane->position_before);
	answer_and_send(task, mailbox, syscall_leave_detached(task, lane->result));
}

/* The frame tells whether the call that the thread was in has ended, or will be made again. */
static void serve_signal(struct detached_space *space, struct task *task, const struct lane *lane)
{
	struct mailbox *mailbox = mailbox_of(lane);
	const struct signal_request request = mailbox->signal;
	struct open_call *call = task->call;
	struct open_call *ended = NULL;

	space->signals++;
	if (request.is_news) {
		call_refresh_name(task);
		signal_note(task, &request.info);
	}
	if (call && call->raw.ip == request.ip && call->raw.sp == request.sp) {
		if (mailbox->has_entry_record && call->model.event.flags & CALL_NO_STOP)
			model_learn_start(&call->model, lane->position_before);
		ended = syscall_leave_detached(task, request.result);
	} else if (call && !request.will_restart && !call->interrupted) {
		task_retract_call(task);
	}
	if (task->call) {
		task->call->interrupted = true;
		call_suspend(task);
	}
	task->row = NULL;
	answer_and_send(task, mailbox, ended);
}

static void serve_thread(struct detached_space *space, struct task *task)
{
	const int as_status = W_STOPCODE(SYSCALL_STOP_SIGNAL);
	struct engine *recorder = &space->engine->recorder->engine;
	struct tracer *tracer = task->tracer;
	const struct lane *lane = reader_of(task)->lane;
	uint32_t kind = mailbox_of(lane)->kind;

	tracer->statistics.stops++;
	tracer->statistics.call_stops += kind != REQUEST_SIGNAL;
	recorder->catch_up(recorder, task, as_status);
	EACH_EXTENSION(tracer, stopped, task, as_status);
	if (kind == REQUEST_ENTRY || kind == REQUEST_STOP)
		serve_entry(space, task, lane);
	else if (kind == REQUEST_EXIT)
		serve_exit(task, lane);
	else
		serve_signal(space, task, lane);
}

static bool has_rung(const struct detached_space *space)
{
	return space->control &&
	       __atomic_load_n(&space->control->doorbell, __ATOMIC_ACQUIRE) != space->requests;
}

bool serve_has_requests(const struct detached *engine)
{
	for (const struct detached_space *space = engine->spaces; space; space = space->next)
		if (has_rung(space))
			return true;
	return false;
}

static bool is_asking(const struct task *task)
{
	return reader_of(task) && __atomic_load_n(&mailbox_of(reader_of(task)->lane)->state,
						  __ATOMIC_ACQUIRE) == MAILBOX_ASKED;
}

bool serve_requests(struct detached *engine)
{
	struct detached_space *space;
	struct detached_space *next;
	bool any = false;

	DL_FOREACH_SAFE (engine->spaces, space, next) {
		if (!has_rung(space))
			continue;
		any = true;
		space->requests = __atomic_load_n(&space->control->doorbell, __ATOMIC_ACQUIRE);
		for (struct task *task = space->process ? space->process->threads : NULL;
		     task && !loss_is_reported(space); task = task->next)
			if (is_asking(task))
				serve_thread(space, task);
		if (loss_is_reported(space))
			loss_recover(space);
	}
	return any;
}
