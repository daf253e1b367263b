/*
 * chaos SEED ROUNDS: each round starts a process that forks, execs from threads, is signalled
 * or is killed, and checks its end. With 0 rounds it goes on until stdin ends.
 */
#include <poll.h>
#include <sys/epoll.h>

#include "scenario.h"

enum { SIGNALS = 20, STATUS = 42 };

static uint64_t seed;
static int deliveries;
static int ready[2];

static void expect_status(int status, int expected)
{
	if (status != expected)
		dprintf(STDERR_FILENO, "status %#x, not %#x\n", status, expected);
	CHECK(status == expected);
}

static void *make_calls(void *unused)
{
	for (;;) {
		mark("noise");
		CHECK(errno == ENOENT);
	}
	return unused;
}

static void *come_and_go(void *unused)
{
	pthread_detach(pthread_self());
	mark("noise");
	return unused;
}

static void *make_threads(void *unused)
{
	/* Once an exec or exit has begun, a new thread is refused. */
	for (pthread_t thread;; usleep(100))
		pthread_create(&thread, NULL, come_and_go, NULL);
	return unused;
}

static void *make_processes(void *unused)
{
	for (;;) {
		long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

		if (!child)
			_exit(access("noise", F_OK) < 0 && errno == ENOENT ? STATUS : 1);
		if (child > 0)
			expect_status(status_of((pid_t)child), STATUS << 8);
	}
	return unused;
}

static void start_noise(void)
{
	static void *(*const kinds[])(void *) = {make_calls, make_threads, make_processes};

	for (unsigned i = random_below(&seed, 4); i > 0; i--)
		start_thread(kinds[random_below(&seed, COUNT_OF(kinds))], NULL);
	usleep(random_below(&seed, 1500));
}

static void *exec_self(void *unused)
{
	execl("/proc/thread-self/exe", "chaos", NULL);
	CHECK(errno == EAGAIN); /* another thread was first */
	return unused;
}

static void execs(void)
{
	start_noise();
	start_thread(exec_self, NULL);
	if (random_below(&seed, 2))
		syscall(SYS_exit, 0);
	make_calls(NULL);
}

static void exits(void)
{
	start_noise();
	_exit(STATUS);
}

static void runs_on(void)
{
	start_noise();
	make_calls(NULL);
}

static void count(int signal)
{
	__atomic_add_fetch(&deliveries, signal == SIGRTMIN, __ATOMIC_SEQ_CST);
}

static void counts_signals(void)
{
	char byte;

	start_noise();
	CHECK(read(ready[0], &byte, 1) == 1);
	while (__atomic_load_n(&deliveries, __ATOMIC_SEQ_CST) < SIGNALS)
		usleep(100);
	_exit(deliveries == SIGNALS ? STATUS : 1);
}

/* Neither the ignored signals nor a tracer's coming and going may fail these waits. */
static void waits(void)
{
	struct epoll_event event;
	int epoll = epoll_create1(0);

	for (int i = 0; i < 4; i++)
		CHECK(epoll_wait(epoll, &event, 1, 1) == 0);
	_exit(STATUS);
}

static void signal_round(void)
{
	pid_t child = start_child(counts_signals);
	int status;

	for (int i = 0; i < SIGNALS; i++) {
		CHECK(sigqueue(child, SIGRTMIN, (union sigval){0}) == 0);
		if (random_below(&seed, 10))
			continue;
		CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
		expect_status(status, W_STOPCODE(SIGSTOP));
		CHECK(kill(child, SIGCONT) == 0);
	}
	CHECK(write(ready[1], "x", 1) == 1);
	expect_status(status_of(child), STATUS << 8);
}

static void kill_round(void)
{
	pid_t child = start_child(random_below(&seed, 2) ? runs_on : execs);

	usleep(random_below(&seed, 3000));
	CHECK(kill(child, SIGKILL) == 0);

	int status = status_of(child);

	CHECK(status == SIGKILL || status == STATUS << 8);
}

static void one_round(void)
{
	static void (*const endings[])(void) = {execs, exits, waits};
	unsigned kind = random_below(&seed, COUNT_OF(endings) + 2);

	if (kind < COUNT_OF(endings))
		expect_status(status_of(start_child(endings[kind])), STATUS << 8);
	else if (kind == COUNT_OF(endings))
		signal_round();
	else
		kill_round();
	/* What a killed process left behind comes to us. One that stayed parked would hang this. */
	for (int status; wait(&status) > 0;)
		expect_status(status, STATUS << 8);
	mark("round");
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return STATUS;
	arguments = argv + 1;
	seed = (uint64_t)number_argument(0);
	catch_signal(SIGRTMIN, count, SA_RESTART);
	CHECK(pipe(ready) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	for (long round = number_argument(1); round > 0; round--)
		one_round();
	while (!number_argument(1) && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
		one_round();
	SAY("survived\n");
	return 0;
}
