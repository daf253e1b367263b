/* Threads and processes that come and go in awkward ways. */
#include <linux/sched.h>
#include <sched.h>

#include "scenario.h"

#define SELF "/proc/thread-self/exe"

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *mark_for_ever(void *unused)
{
	for (;;)
		mark("busy");
	return unused;
}

static void *exec_self(void *unused)
{
	execl(SELF, "lifecycle", "after-exec", NULL);
	CHECK(false);
	return unused;
}

static void after_exec(void)
{
	mark("after-exec");
	SAY("the leader: %d\n", getpid() == gettid());
}

static void thread_execs(void)
{
	start_thread(sleep_for_ever, NULL);
	start_thread(mark_for_ever, NULL);
	start_thread(exec_self, NULL);
	sleep_for_ever(NULL);
}

static void *outlive_leader(void *unused)
{
	await_state(getpid(), "Z");
	mark("after-leader");
	if (!arguments[0])
		exit(7);
	SAY("blocked\n");
	CHECK(read(STDIN_FILENO, &(char){0}, 1) == 1);
	return exec_self(unused);
}

/* With an argument, the thread then waits for stdin and execs. */
static void leader_exits(void)
{
	start_thread(outlive_leader, NULL);
	syscall(SYS_exit, 0);
}

static void vforks(void)
{
	for (int i = 0; i < 20; i++) {
		pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

		if (!child) {
			execl(SELF, "lifecycle", "after-exec", NULL);
			_exit(1);
		}
		CHECK(status_of(child) == 0);
	}
}

static void await_marking_child(long child)
{
	if (!child) {
		mark("child");
		_exit(errno != ENOENT);
	}
	CHECK(child > 0 && status_of((pid_t)child) == 0);
}

static void untraced_clones(void)
{
	struct clone_args request = {.flags = CLONE_UNTRACED, .exit_signal = SIGCHLD};

	await_marking_child(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0));
	await_marking_child(syscall(SYS_clone3, &request, sizeof(request)));
	CHECK(request.flags == CLONE_UNTRACED);
}

static void fork_for_ever(void)
{
	while (fork())
		continue;
	mark("child");
}

/* Every grandchild holds the pipe open until it has run to its end. */
static void killed_while_forking(void)
{
	int ends[2];

	CHECK(pipe(ends) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
	for (unsigned round = 0; round < 30; round++) {
		pid_t child = start_child(fork_for_ever);

		usleep(300 + round * 37);
		CHECK(kill(child, SIGKILL) == 0);
	}
	close(ends[1]);
	CHECK(read(ends[0], &(char){0}, 1) == 0);
	while (wait(NULL) > 0)
		continue;
}

/* The first argument is the number of idle threads. */
static void busy_neighbours(void)
{
	for (long i = number_argument(0); i > 0; i--)
		start_thread(sleep_for_ever, NULL);
	for (int i = 0; i < 4; i++)
		start_thread(mark_for_ever, NULL);
	for (int i = 0; i < 100; i++)
		mark("modest");
}

static void busy_threads(void)
{
	for (int i = 0; i < 44; i++)
		start_thread(i ? sleep_for_ever : mark_for_ever, NULL);
	sleep_for_ever(NULL);
}

static void *write_once(void *unused)
{
	CHECK(write(100, "x", 1) == 1);
	return unused;
}

static void not_dumpable(void)
{
	CHECK(dup2(create("data"), 100) == 100 && prctl(PR_SET_DUMPABLE, 0) == 0);
	mark("hidden");
	mark("hidden");
	pthread_join(start_thread(write_once, NULL), NULL);
}

static void *wait_for_name(void *barrier)
{
	pthread_barrier_wait(barrier);
	mark("thread");
	return NULL;
}

static void renamed(void)
{
	pthread_barrier_t barrier;

	pthread_barrier_init(&barrier, NULL, 2);

	pthread_t thread = start_thread(wait_for_name, &barrier);

	CHECK(pthread_setname_np(thread, "worker") == 0 && prctl(PR_SET_NAME, "boss") == 0);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
	mark("leader");
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"after-exec", after_exec},
		{"thread-execs", thread_execs},
		{"leader-exits", leader_exits},
		{"vforks", vforks},
		{"untraced-clones", untraced_clones},
		{"killed-while-forking", killed_while_forking},
		{"busy-neighbours", busy_neighbours},
		{"not-dumpable", not_dumpable},
		{"renamed", renamed},
		{"busy-threads", busy_threads},
	};

	(void)argc;
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
