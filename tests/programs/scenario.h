/* For programs that hold several scenarios, each of which checks itself and prints what it saw. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(condition) check_that(condition, #condition, __LINE__)
#define SAY(...) dprintf(STDOUT_FILENO, __VA_ARGS__)

static inline void check_that(bool holds, const char *condition, int line)
{
	if (holds)
		return;
	dprintf(STDERR_FILENO, "line %d: not %s (%m)\n", line, condition);
	_exit(1);
}

struct scenario {
	const char *name;
	void (*run)(void);
};

/* What follows the scenario's name on the command line. */
static char **arguments __attribute__((unused));

static inline long number_argument(int index)
{
	CHECK(arguments[index]);
	return strtol(arguments[index], NULL, 10);
}

static inline int run_scenario(const struct scenario *scenarios, size_t count, char **argv)
{
	for (size_t i = 0; argv[1] && i < count; i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			arguments = argv + 2;
			scenarios[i].run();
			return 0;
		}
	}
	dprintf(STDERR_FILENO, "%s: no such scenario\n", argv[0]);
	return 2;
}

/* The text after "KEY:" in /proc/TID/NAME, valid until the thread's next call. */
static inline const char *proc_value(pid_t tid, const char *name, const char *key)
{
	static __thread char contents[4096];
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);

	int fd = open(path, O_RDONLY);
	ssize_t size = read(fd, contents, sizeof(contents) - 1);

	CHECK(size > 0 && close(fd) == 0);
	contents[size] = '\0';

	const char *value = strstr(contents, key);

	CHECK(value);
	return value + strlen(key) + 2;
}

static inline void await_state(pid_t tid, const char *states)
{
	while (!strchr(states, *proc_value(tid, "status", "State")))
		usleep(500);
}

/* Returns once the task has taken every signal sent to it, and sleeps in a call. */
static inline void await_blocked(pid_t tid)
{
	while (strtoull(proc_value(tid, "status", "ShdPnd"), NULL, 16))
		usleep(500);
	await_state(tid, "S");
}

/* A child that runs `function` and does not outlive its parent. */
static inline pid_t start_child(void (*function)(void))
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	function();
	_exit(0);
}

static inline int status_of(pid_t child)
{
	int status;

	while (waitpid(child, &status, __WALL) < 0)
		CHECK(errno == EINTR);
	return status;
}

static inline pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_attr_t small_stack;
	pthread_t thread;

	pthread_attr_init(&small_stack);
	pthread_attr_setstacksize(&small_stack, 256 << 10);
	CHECK(pthread_create(&thread, &small_stack, function, argument) == 0);
	pthread_attr_destroy(&small_stack);
	return thread;
}

static inline void catch_signal(int signal, void (*handler)(int), int flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};

	CHECK(sigaction(signal, &action, NULL) == 0);
}

static inline int create(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT, 0644);

	CHECK(fd >= 0);
	return fd;
}

/* One call that a test can find in the trace by its path. */
static inline void mark(const char *path)
{
	CHECK(syscall(SYS_faccessat, AT_FDCWD, path, F_OK) < 0);
}

/* A number below `limit`, the same on every architecture. */
static inline unsigned random_below(uint64_t *seed, unsigned limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (unsigned)(*seed >> 33) % limit;
}
