/* Programs with seccomp filters of their own. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "scenario.h"

static void filter_call(long number, uint32_t action, unsigned flags)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {COUNT_OF(code), code};

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	if (flags)
		CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0);
	else
		CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void try_call(void)
{
	mark("filtered");
	SAY("%s\n", strerrorname_np(errno));
}

static void refuses(void)
{
	filter_call(SYS_faccessat, SECCOMP_RET_ERRNO | EDOM, 0);
	try_call();
	CHECK(status_of(start_child(try_call)) == 0);
}

static void *try_after(void *barrier)
{
	pthread_barrier_wait(barrier);
	try_call();
	return NULL;
}

static void refuses_in_all_threads(void)
{
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, 2);

	pthread_t thread = start_thread(try_after, &barrier);

	filter_call(SYS_faccessat, SECCOMP_RET_ERRNO | EDOM, SECCOMP_FILTER_FLAG_TSYNC);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
}

static void asks_for_tracer(void)
{
	filter_call(SYS_faccessat, SECCOMP_RET_TRACE | 5, 0);
	filter_call(SYS_getppid, SECCOMP_RET_TRACE, 0);
	try_call();
	CHECK(syscall(SYS_getppid) < 0 && errno == ENOSYS);
}

static void on_trap(int signal)
{
	SAY("%s\n", sigabbrev_np(signal));
}

static void traps(void)
{
	catch_signal(SIGSYS, on_trap, 0);
	filter_call(SYS_openat, SECCOMP_RET_TRAP, 0);
	syscall(SYS_openat, AT_FDCWD, "filtered", O_RDONLY);
}

static void strict(void)
{
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0)
		SAY("%s\n", strerrorname_np(errno));
	else
		CHECK(write(STDOUT_FILENO, "strict\n", 7) == 7);
	syscall(SYS_exit, 0);
}

static void unknown_calls(void)
{
	static const long numbers[] = {-1, 9999, 0x40000000 | 9999};

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		CHECK(syscall(numbers[i], 0, 0, 0) < 0 && errno == ENOSYS);
}

/* deny CALL COMMAND...: as a container's profile would. */
static void deny(void)
{
	static const struct {
		const char *name;
		long number;
	} calls[] = {{"ptrace", SYS_ptrace},
		     {"seccomp", SYS_seccomp},
		     {"process_vm_readv", SYS_process_vm_readv},
		     {"pidfd_getfd", SYS_pidfd_getfd}};

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (strcmp(calls[i].name, arguments[0]) == 0)
			filter_call(calls[i].number, SECCOMP_RET_ERRNO | EPERM, 0);
	CHECK(execvp(arguments[1], arguments + 1) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"refuses", refuses},
		{"refuses-in-all-threads", refuses_in_all_threads},
		{"asks-for-tracer", asks_for_tracer},
		{"traps", traps},
		{"strict", strict},
		{"unknown-calls", unknown_calls},
		{"deny", deny},
	};

	(void)argc;
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
