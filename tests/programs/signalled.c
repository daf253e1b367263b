/* Signals that must arrive exactly as they would untraced. */
#include <poll.h>

#include "scenario.h"

enum { STORM = 300 };

static int ends[2];
static int deliveries[NSIG];

static void count(int signal)
{
	__atomic_add_fetch(&deliveries[signal], 1, __ATOMIC_SEQ_CST);
}

static void each_signal(void)
{
	for (int signal = 1; signal < NSIG; signal++) {
		if (sigaction(signal, &(struct sigaction){.sa_handler = count}, NULL) < 0)
			continue;
		CHECK(raise(signal) == 0 && kill(getpid(), signal) == 0);
		CHECK(deliveries[signal] == 2);
	}
}

static void leave_on_trap(int signal)
{
	SAY("%s\n", sigabbrev_np(signal));
	_exit(0);
}

static void breakpoint(void)
{
	catch_signal(SIGTRAP, leave_on_trap, 0);
#ifdef __aarch64__
	__asm__ volatile("brk #0");
#else
	__asm__ volatile("int3");
#endif
	CHECK(false);
}

static void send_storm(void)
{
	for (int i = 0; i < STORM; i++)
		while (sigqueue(getppid(), SIGRTMIN, (union sigval){0}) < 0)
			usleep(100);
}

static void count_with_io(int signal)
{
	int saved = errno;

	mark("handler");
	count(signal);
	errno = saved;
}

static void *read_pipe(void *total)
{
	while (read(ends[0], &(char){0}, 1) == 1)
		++*(int *)total;
	return NULL;
}

/* Real-time signals do not merge, so their number is exact. */
static void storm(void)
{
	int total = 0;

	CHECK(pipe(ends) == 0);
	catch_signal(SIGRTMIN, count_with_io, SA_RESTART);

	pthread_t reader = start_thread(read_pipe, &total);
	pid_t child = start_child(send_storm);

	for (int i = 0; i < STORM; i++)
		CHECK(write(ends[1], "x", 1) == 1);
	CHECK(status_of(child) == 0 && close(ends[1]) == 0);
	pthread_join(reader, NULL);
	SAY("%d signals, %d bytes\n", deliveries[SIGRTMIN], total);
}

static void interrupt_parent(void)
{
	await_blocked(getppid());
	CHECK(kill(getppid(), SIGUSR1) == 0);
}

static void interrupt_thrice_and_write(void)
{
	for (int i = 0; i < 3; i++)
		interrupt_parent();
	await_blocked(getppid());
	CHECK(write(ends[1], "x", 1) == 1);
}

static void read_while(void (*child)(void), void (*handler)(int), int flags)
{
	CHECK(pipe(ends) == 0);
	catch_signal(SIGUSR1, handler, flags);
	start_child(child);
	SAY("%s\n", read(ends[0], &(char){0}, 1) == 1 ? "read" : strerrorname_np(errno));
}

static void restarted(void)
{
	read_while(interrupt_thrice_and_write, count_with_io, SA_RESTART);
}

static void interrupted(void)
{
	read_while(interrupt_parent, count_with_io, 0);
}

static void pester_and_drain(void)
{
	static char bytes[1 << 16];
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++) {
		CHECK(kill(getppid(), SIGWINCH) == 0);
		for (unsigned pause = random_below(&seed, 100); pause > 0; pause--)
			getppid();
	}
	CHECK(read(ends[0], bytes, sizeof(bytes)) > 0);
}

/* Some of the signals come just as the kernel has set up the write's restart. */
static void pestered(void)
{
	static char bytes[1 << 16];

	CHECK(pipe(ends) == 0);

	int size = fcntl(ends[1], F_SETPIPE_SZ, 1);

	CHECK(write(ends[1], bytes, (size_t)size) == size);
	start_child(pester_and_drain);
	CHECK(write(ends[1], "whole\n", 6) == 6 && read(ends[0], bytes, 7) == 6);
	SAY("%s", bytes);
}

static void swap_file(int signal)
{
	int fd = create("data");

	CHECK(signal && pwrite(fd, "x", 1, 0) == 1 && dup2(fd, ends[0]) == ends[0]);
}

static void swapped(void)
{
	read_while(interrupt_parent, swap_file, SA_RESTART);
}

static void poll_pipe(void)
{
	CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 100000) == 1);
}

/* After a stop, poll goes on as restart_syscall. */
static void stop_and_continue(void)
{
	int status;

	CHECK(pipe(ends) == 0);

	pid_t child = start_child(poll_pipe);

	for (int i = 0; i < 3; i++) {
		await_blocked(child);
		CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
		CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
		CHECK(strchr("tT", *proc_value(child, "status", "State")));
		CHECK(kill(child, SIGCONT) == 0 && waitpid(child, &status, WCONTINUED) == child);
		CHECK(WIFCONTINUED(status));
	}
	CHECK(write(ends[1], "x", 1) == 1 && status_of(child) == 0);
}

/* Enters and leaves a call that any wake-up would fail, until stdin brings a byte. */
static void brief_waits(void)
{
	struct pollfd input = {STDIN_FILENO, POLLIN, 0};
	sigset_t none;

	sigemptyset(&none);
	prctl(PR_SET_TIMERSLACK, 1);
	while (poll(&input, 1, 0) == 0)
		for (int i = 0; i < 100; i++)
			CHECK(sigtimedwait(&none, NULL, &(struct timespec){0, 20000}) < 0 &&
			      errno == EAGAIN);
}

static void say_signal(int signal)
{
	SAY("%s\n", sigabbrev_np(signal));
}

/* Names each signal that it gets, until stdin ends or brings a byte. */
static void listen_for_signals(void)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGALRM};

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		catch_signal(signals[i], say_signal, SA_RESTART);
	SAY("listening\n");
	CHECK(read(STDIN_FILENO, &(char){0}, 1) >= 0);
	mark("last");
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"each", each_signal},
		{"breakpoint", breakpoint},
		{"storm", storm},
		{"restarted", restarted},
		{"interrupted", interrupted},
		{"swapped", swapped},
		{"pestered", pestered},
		{"stop-and-continue", stop_and_continue},
		{"listen", listen_for_signals},
		{"brief-waits", brief_waits},
	};

	(void)argc;
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
