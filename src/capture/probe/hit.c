/* A task has run into a breakpoint. A probe is a nop, so it simply goes on after it. */
#include <unistd.h>

#include "base/error.h"
#include "capture/probe/arguments.h"
#include "capture/probe/probes.h"
#include "capture/stacks/stacks.h"

/* A query cut to the usual -s would make a poor tag. */
enum { LEAST_STRING_LIMIT = 1024, MOST_STRING_LIMIT = 1 << 14 };

#define ON_AARCH64 (ARCH_NATIVE == ARCH_AARCH64)

static bool is_from_breakpoint(const siginfo_t *info)
{
	return info->si_signo == SIGTRAP && info->si_code == (ON_AARCH64 ? TRAP_BRKPT : SI_KERNEL);
}

/* x86 stops after the instruction, and aarch64 at it. */
static bool find_hit(const struct task *task, struct registers *registers, struct hit *hit)
{
	const struct breakpoints *breakpoints = &probe_space_of(task)->breakpoints;

	return breakpoints->files && registers_get(registers, task->tid, ARCH_NATIVE) &&
	       breakpoints_find(breakpoints, registers_ip(registers) - !ON_AARCH64, hit);
}

static void report(struct probes *probes, struct task *task, const struct hit *hit,
		   const struct registers *registers)
{
	struct tracer *tracer = probes->tracer;
	size_t limit = MIN(MAX(tracer->options->string_limit, (size_t)LEAST_STRING_LIMIT),
			   (size_t)MOST_STRING_LIMIT);
	struct probe_event probe;

	probe_fetch(&probe, hit, registers, &task_context(task).view->memory, limit);

	AUTO_TEXT struct text *tag =
		spans_fire(&probe_space_of(task)->spans, &probe_task_of(task)->spans, hit->site,
			   &probe, &probes->lost_spans);
	struct event event = tracer_event(tracer, task, EVENT_PROBE, tracer->now);

	event.tag = tag ? tag : event.tag;
	event.probe = probe;
	event.stack = task_stack(task);
	tracer_emit(tracer, &event);
	stack_unref(event.stack);
	probe_release(&probe);
}

static void tell_of_lost_handler(struct probes *probes, const struct task *task)
{
	siginfo_t info;

	/* One that was killed meanwhile will not miss it. */
	if (probes->told_of_handler || !ptrace_get_siginfo(task->tid, &info))
		return;
	notice("process %d met a probe with SIGTRAP blocked, and has lost its handler for that "
	       "signal; see iotrace-probes(7)",
	       task->process->pid);
	probes->told_of_handler = true;
}

bool probes_take_signal(struct probes *probes, struct task *task, const siginfo_t *info)
{
	/* One that was pending and blocked is let through by a breakpoint, in place of its own. */
	bool merged = info->si_signo == SIGTRAP && info->si_code <= 0 && sigtrap_of(task)->blocked;
	struct registers registers;
	struct hit hit;

	if ((!is_from_breakpoint(info) && !merged) || !find_hit(task, &registers, &hit))
		return false;
	if (task_is_reported(task))
		report(probes, task, &hit, &registers);
	if (ON_AARCH64) {
		registers_set_ip(&registers, registers_ip(&registers) + opcodes_of(hit.arch).size);
		registers_set(&registers, task->tid);
	}
	if (!sigtrap_repair(task, hit.arch))
		tell_of_lost_handler(probes, task);
	if (merged)
		tgkill(task->process->pid, task->tid, SIGTRAP);
	return true;
}

/* An interrupt or a group stop can come between a breakpoint and the stop for its signal. */
void probes_take_pending(struct probes *probes, struct task *task)
{
	siginfo_t pending[MAX_PENDING_SIGNALS];
	struct registers registers;
	struct hit hit;

	if (!find_hit(task, &registers, &hit))
		return;
	for (size_t i = ptrace_pending_signals(task->tid, pending); i > 0; i--)
		if (is_from_breakpoint(&pending[i - 1]) &&
		    remote_await_signal(task->process->pid, task->tid, SIGTRAP))
			probes_take_signal(probes, task, &pending[i - 1]);
}
