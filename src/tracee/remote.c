#include "tracee/remote.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "tracee/await.h"
#include "tracee/memory.h"
#include "tracee/ptrace.h"

enum { MAX_STOPS = 1024, SECCOMP_STOP = SIGTRAP | PTRACE_EVENT_SECCOMP << 8 };

void remote_begin(struct remote *remote, pid_t pid, pid_t tid, enum arch arch, bool at_entry)
{
	*remote = (struct remote){.pid = pid, .tid = tid, .at_entry = at_entry};
	remote->gone = !registers_get(&remote->own, tid, arch) ||
		       !ptrace_get_sigmask(tid, &remote->mask) ||
		       !ptrace_set_sigmask(tid, UINT64_MAX);
}

/* Returns the next stop's signal and event, or 0 if the thread is dying: the loop's business. */
static int next_stop(struct remote *remote, bool (*resume)(pid_t tid, int signal))
{
	int stop = !remote->gone && resume(remote->tid, 0) ? await_stop(remote->tid) : 0;

	remote->gone = !stop;
	/* SIGSTOP cannot be blocked. */
	remote->owes_sigstop |= stop == SIGSTOP;
	remote->passed_stop |= stop >> 8 == PTRACE_EVENT_STOP;
	return stop;
}

/* A group stop or an interrupt that was passed over shows again at the next stop. */
static void make_up_for_stops(const struct remote *remote)
{
	if (remote->owes_sigstop)
		tgkill(remote->pid, remote->tid, SIGSTOP);
	if (remote->passed_stop)
		ptrace_interrupt(remote->tid);
}

static void give_back(struct remote *remote)
{
	if (remote->has_memory)
		close(remote->memory);
	remote->has_memory = false;
	if (remote->gone)
		return;
	registers_set(&remote->own, remote->tid);
	ptrace_set_sigmask(remote->tid, remote->mask);
	make_up_for_stops(remote);
}

void remote_end_at_call(struct remote *remote, const struct raw_call *call)
{
	if (!remote->gone)
		registers_rerun(&remote->own, call);
	give_back(remote);
}

void remote_end_interrupted(struct remote *remote)
{
	ptrace_interrupt(remote->tid);
	next_stop(remote, ptrace_continue);
	give_back(remote);
}

/* The program may have asked for a trap at each instruction, or at each unaligned access. */
static void set_out(struct remote *remote, struct registers *registers)
{
#ifdef __x86_64__
	enum { TRAP_FLAG = 0x100, ALIGNMENT_CHECK_FLAG = 0x40000 };

	registers->user.eflags &= ~(uint64_t)(TRAP_FLAG | ALIGNMENT_CHECK_FLAG);
#endif
	remote->gone = remote->gone || !registers_set(registers, remote->tid);
}

/*
 * Runs the thread from `registers` to a call's exit, or to the end of the return path.
 * Returns the call's result, and describes the stop.
 */
static int64_t run(struct remote *remote, struct registers *registers, bool to_exit,
		   struct call_stop *stop)
{
	bool in_call = remote->at_entry;

	set_out(remote, registers);
	for (int i = 0; !remote->gone && i < MAX_STOPS; i++) {
		int status = next_stop(remote, to_exit ? ptrace_continue_to_call : ptrace_continue);

		if (status != (to_exit ? SYSCALL_STOP_SIGNAL : SECCOMP_STOP) ||
		    !ptrace_call_stop(remote->tid, in_call, stop))
			continue;
		in_call = true;
		remote->at_entry = !to_exit;
		if (to_exit && stop->kind == CALL_STOP_EXIT)
			return stop->result;
		if (!to_exit && stop->call.ip == remote->return_path.end)
			return (int64_t)stop->call.args[1];
	}
	remote->gone = true;
	return -ESRCH;
}

/* The registers that skip the call being entered, and go to `ip` with two arguments. */
static struct registers jump_to(const struct remote *remote, uint64_t ip, uint64_t first,
				uint64_t second)
{
	struct registers registers = remote->own;

	registers_set_number(&registers, -1);
	registers_set_ip(&registers, ip);
	registers_set_arg(&registers, 0, first);
	registers_set_arg(&registers, 1, second);
	return registers;
}

bool remote_run(struct remote *remote, uint64_t ip, uint64_t first, uint64_t second)
{
	struct registers registers = jump_to(remote, ip, first, second);
	struct call_stop stop;

	run(remote, &registers, false, &stop);
	return !remote->gone;
}

static int64_t call(struct remote *remote, long number, const uint64_t args[6], bool to_exit)
{
	struct raw_call raw = {
		remote->own.arch, (uint64_t)number, {0}, remote->after_instruction, 0};
	struct registers registers = remote->own;
	struct call_stop stop;

	memcpy(raw.args, args, sizeof(raw.args));
	if (remote->gone || (!remote->at_entry && remote->return_path.start &&
			     !remote_run(remote, remote->return_path.start, 0, 0)))
		return -ESRCH;
	if (remote->at_entry) {
		registers_set_number(&registers, (int)number);
		registers_set_ip(&registers, remote->return_path.start);
		for (size_t i = 0; i < ARRAY_SIZE(raw.args); i++)
			registers_set_arg(&registers, i, args[i]);
	} else {
		registers_rerun(&registers, &raw);
	}
	return run(remote, &registers, to_exit, &stop);
}

int64_t remote_call(struct remote *remote, long number, const uint64_t args[6])
{
	return call(remote, number, args, !remote->return_path.start);
}

int64_t remote_bare_call(struct remote *remote, long number, const uint64_t args[6])
{
	return call(remote, number, args, true);
}

static size_t run_list(struct remote *remote, size_t count, int64_t *result)
{
	const struct return_path *path = &remote->return_path;
	struct registers registers = jump_to(remote, path->list_runner, path->list, count);
	struct call_stop stop = {0};

#ifdef __x86_64__
	registers.user.gs_base = path->zeros;
#endif
	*result = run(remote, &registers, false, &stop);
	return remote->gone ? 0 : count - MIN(stop.call.args[2], count);
}

size_t remote_calls(struct remote *remote, const struct remote_step *steps, size_t count,
		    int64_t *result)
{
	size_t done = 0;

	if (remote->return_path.list_runner && count <= MAX_REMOTE_STEPS &&
	    remote_write(remote, remote->return_path.list, steps, count * sizeof(*steps)))
		return run_list(remote, count, result);
	while (done < count && (*result = remote_call(remote, steps[done].number,
						      steps[done].args)) == steps[done].expected)
		done++;
	return done;
}

void remote_expect_writes(struct remote *remote)
{
	if (!remote->has_memory)
		remote->memory = memory_open(remote->tid);
	remote->has_memory = remote->memory >= 0;
}

bool remote_write(struct remote *remote, uint64_t address, const void *data, size_t size)
{
	return (remote->has_memory &&
		pwrite(remote->memory, data, size, (off_t)address) == (ssize_t)size) ||
	       memory_write(remote->tid, address, data, size);
}

bool remote_await_signal(pid_t pid, pid_t tid, int signal)
{
	struct remote remote = {.pid = pid, .tid = tid, .passed_stop = true};
	int stop = -1;

	for (int i = 0; stop && stop != signal && i < MAX_STOPS; i++)
		stop = next_stop(&remote, ptrace_continue);
	make_up_for_stops(&remote);
	return stop == signal;
}
