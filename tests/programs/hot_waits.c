/* Signals meet calls that sleep at hot sites. A child sends each once the call sleeps. */
#include <poll.h>
#include <sys/epoll.h>
#include <time.h>

#include "hot.h"
#include "own_code.h"

enum { NAP = 300 * 1000 * 1000 };

static int channel[2];
static pid_t sleeper;
static int sent_signal;
static bool feeds;
static volatile sig_atomic_t handled;
static void *volatile interrupted_at;

static void note_signal(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	interrupted_at = interrupted_address(context);
	handled++;
}

static uint64_t status_number(const char *key)
{
	return strtoull(proc_value(sleeper, "status", key), NULL, 16);
}

/* Under --fast -p a thread also sleeps while it waits for the tracer, with all signals blocked. */
static void await_own_sleep(void)
{
	for (bool is_own = false; !is_own;) {
		uint64_t sleeps = status_number("voluntary_ctxt_switches");

		await_state(sleeper, "S");
		is_own = !(status_number("SigBlk") >> (SIGUSR1 - 1) & 1) &&
			 *proc_value(sleeper, "status", "State") == 'S' &&
			 sleeps == status_number("voluntary_ctxt_switches");
	}
}

static void disturb(void)
{
	await_own_sleep();
	CHECK(kill(sleeper, sent_signal) == 0);
	if (sent_signal == SIGSTOP) {
		await_state(sleeper, "Tt");
		CHECK(kill(sleeper, SIGCONT) == 0);
	}
	if (feeds) {
		await_blocked(sleeper);
		await_own_sleep();
		CHECK(write(channel[1], "y", 1) == 1);
	}
}

/* Each makes one call that sleeps until the channel has a byte, and returns 1 if it then has. */
static long by_read(void)
{
	char byte;

	return read(channel[0], &byte, 1);
}

static long by_poll(void)
{
	sigset_t none;

	sigemptyset(&none);
	return ppoll(&(struct pollfd){.fd = channel[0], .events = POLLIN}, 1, NULL, &none) == 1
		       ? by_read()
		       : -1;
}

static long by_syscall(void)
{
	char byte;

	return syscall(SYS_read, channel[0], &byte, 1);
}

static long by_epoll(void)
{
	static int set;
	struct epoll_event event = {.events = EPOLLIN};

	if (!set)
		CHECK(epoll_ctl(set = epoll_create1(0), EPOLL_CTL_ADD, channel[0], &event) == 0);
	return epoll_wait(set, &event, 1, -1) == 1 ? by_read() : -1;
}

/* This one is not recorded, though its site is patched, and resumes as restart_syscall. */
static long by_nap(void)
{
	return syscall(SYS_nanosleep, &(struct timespec){0, NAP}, NULL) == 0 ? by_read() : -1;
}

static void warm(long (*wait)(void))
{
	for (int i = 0; i < HOT / 10; i++) {
		CHECK(write(channel[1], "y", 1) == 1 && wait() == 1);
		put();
	}
}

/* The call ends with EINTR or goes on, and a handler finds the thread in the program's code. */
static void check(long (*wait)(void), int signal, int flags, bool goes_on)
{
	struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | flags};

	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	sent_signal = signal;
	feeds = goes_on;
	handled = 0;

	pid_t child = start_child(disturb);

	/* After a fork, the first call stops. */
	put_many(3);
	CHECK(goes_on ? wait() == 1 : wait() == -1 && errno == EINTR);
	CHECK(status_of(child) == 0);
	CHECK(handled == (signal == SIGUSR1));
	CHECK(!handled || is_own_code(interrupted_at));
}

static void disturbed(void)
{
	long (*const waits[])(void) = {by_read, by_syscall, by_poll, by_epoll, by_nap};

	sleeper = getpid();
	CHECK(pipe(channel) == 0);
	for (size_t i = 0; i < COUNT_OF(waits); i++) {
		warm(waits[i] == by_nap ? by_syscall : waits[i]);
		check(waits[i], SIGUSR1, 0, false);
		check(waits[i], SIGUSR1, SA_RESTART, waits[i] == by_read || waits[i] == by_syscall);
		check(waits[i], SIGWINCH, 0, true);
		check(waits[i], SIGSTOP, 0, waits[i] != by_epoll);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"disturbed", disturbed}};

	(void)argc;
	return run_hot_scenario(scenarios, COUNT_OF(scenarios), argv);
}
