#include "capture/stops/signal_stops.h"

#include "capture/core/calls.h"
#include "capture/stops/shield.h"
#include "capture/stops/syscall_stops.h"
#include "capture/stops/unread.h"

static struct signal_event describe_signal(const siginfo_t *info)
{
	struct signal_event signal = {.number = info->si_signo, .code = info->si_code};
	int number = info->si_signo;
	bool from_kernel = info->si_code > 0;

	if (info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE ||
	    (number == SIGCHLD && from_kernel)) {
		signal.sender = info->si_pid;
		signal.uid = info->si_uid;
	}
	if (number == SIGCHLD && from_kernel) {
		signal.status = info->si_status;
		signal.has_times = true;
		signal.user_time = (uint64_t)info->si_utime;
		signal.system_time = (uint64_t)info->si_stime;
	}
	if (from_kernel && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
			    number == SIGFPE || number == SIGTRAP))
		signal.addr = (uint64_t)info->si_addr;
	return signal;
}

static void report(struct task *task, struct signal_event signal)
{
	struct event event = tracer_event(task->tracer, task, EVENT_SIGNAL, task->tracer->now);

	event.signal = signal;
	if (task_is_reported(task))
		tracer_emit(task->tracer, &event);
}

void signal_note(struct task *task, const siginfo_t *info)
{
	/* A child that was not traced may have renamed anything. */
	if (info->si_signo == SIGCHLD && task_is_modelled(task) && !task->tracer->options->follow)
		model_all_names_changed(&task->tracer->pipeline.model);
	report(task, describe_signal(info));
}

static bool taken_by_extension(struct task *task, const siginfo_t *info)
{
	for (size_t id = 0; id < EXTENSION_COUNT; id++) {
		struct extension *extension = task->tracer->extensions[id];

		if (extension && extension->signalled &&
		    extension->signalled(extension, task, info))
			return true;
	}
	return false;
}

void on_signal_stop(struct task *task, int signal)
{
	struct tracer *tracer = task->tracer;
	siginfo_t info;
	int64_t result;

	if (!ptrace_get_siginfo(task->tid, &info))
		return resume_unread(task, signal);
	if (taken_by_extension(task, &info)) {
		task_resume(task, 0);
		return;
	}
	if (tracer->session->delivering)
		tracer->session->delivering(tracer->session, task, &info);
	if (shield_signal(task, signal, &result))
		syscall_complete(task, result);
	signal_note(task, &info);

	/* Only the frame that the kernel builds for a handler tells EINTR from a restart. */
	if (task->call && task->call->interrupted && !tracer->loop.detaching) {
		task->awaits_frame = true;
		task_interrupt(task);
	}
	task_resume(task, signal);
}

void on_group_stop(struct task *task, int signal)
{
	int64_t result;

	if (task->awaits_frame)
		syscall_check_handler(task);
	task->awaits_frame = false;
	if (shield_yield(task, &result))
		syscall_complete(task, result);
	if (task->phase != TASK_LISTENING)
		report(task, (struct signal_event){.number = signal, .stopped = true});
	task->phase = TASK_LISTENING;
	if (task->hold != NOT_HELD)
		task_resume(task, 0);
	else
		ptrace_listen(task->tid);
}

void on_interrupt_stop(struct task *task)
{
	struct session *session = task->tracer->session;

	if (task->phase == TASK_LISTENING && session->continued)
		session->continued(session, task);
	if (task->awaits_frame)
		syscall_check_handler(task);
	else if (task->phase != TASK_LISTENING)
		shield_woken(task);
	task->phase = TASK_RUNNING;
	task->awaits_frame = false;
	task_resume(task, 0);
}
