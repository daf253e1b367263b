/* Makes calls from stacks of many shapes: stacks MODE [ARGUMENT...]. See trail.h. */
#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "trail.h"

__thread const struct trail *volatile trail;

static char **arguments;

static void check(int succeeded)
{
	if (!succeeded)
		abort();
}

static inline __attribute__((always_inline)) void inlined(void)
{
	MARK();
}

static NOINLINE void leaf(void)
{
	HERE(inlined());
}

static NOINLINE void huge_frame(void)
{
	volatile char room[100000];

	room[0] = 1;
	HERE(leaf());
	check(room[0]);
}

static NOINLINE void variable_frame(void)
{
	volatile char *room = alloca((size_t)getpid() % 64 + 1);

	room[0] = 1;
	HERE(huge_frame());
}

/* With alloca as well, gcc on x86 needs a DWARF expression to find the caller. */
static NOINLINE void realigned_frame(void)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *room = alloca((size_t)getpid() % 64 + 1);

	aligned[0] = room[0] = 1;
	HERE(variable_frame());
	check(aligned[0]);
}

static NOINLINE void shapes(void)
{
	HERE(leaf());
	HERE(variable_frame());
	HERE(realigned_frame());
}

static void handler(int number)
{
	check(number);
	MARK();
}

static NOINLINE void signals(void)
{
	static char other_stack[1 << 17];
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_SIGINFO};

	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
	HERE(raise(SIGUSR1));
	sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof(other_stack)}, NULL);
	sigaction(SIGUSR2, &action, NULL);
	HERE(raise(SIGUSR2));
}

static void last_handler(int number)
{
	check(number);
	MARK();
	_exit(0);
}

/* The fault is in the vDSO, as it stores the result. */
static NOINLINE void vdso(void)
{
	struct timespec *unwritable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	sigaction(SIGSEGV, &(struct sigaction){.sa_handler = last_handler}, NULL);
	HERE(clock_gettime(CLOCK_MONOTONIC_COARSE, unwritable));
}

static void *thread_main(void *leader)
{
	if (leader)
		pthread_join(*(pthread_t *)leader, NULL);
	HERE(leaf());
	return NULL;
}

static NOINLINE void threads(void)
{
	pthread_t started[3];

	for (int i = 0; i < 3; i++)
		check(pthread_create(&started[i], NULL, thread_main, NULL) == 0);
	for (int i = 0; i < 3; i++)
		pthread_join(started[i], NULL);
}

static NOINLINE void leaderless(void)
{
	static pthread_t leader;
	pthread_t thread;

	leader = pthread_self();
	check(pthread_create(&thread, NULL, thread_main, &leader) == 0);
	pthread_exit(NULL);
}

static NOINLINE void children(void)
{
	if (fork() == 0) {
		HERE(leaf());
		execl("/proc/self/exe", "stacks", "shapes", NULL);
		abort();
	}
	wait(NULL);
}

/* Says that it is ready, and waits for a line. */
static void await_line(void)
{
	char byte;

	check(write(STDOUT_FILENO, "ready\n", 6) == 6);
	check(read(STDIN_FILENO, &byte, 1) == 1);
}

static NOINLINE void paused(void)
{
	await_line();
	HERE(leaf());
}

/* Each argument is a library to run and unload, or a word that says what to do in between. */
static NOINLINE void plugins(void)
{
#ifndef STATIC
	int pause_first = 0;

	for (char **name = arguments; *name; name++) {
		if (strcmp(*name, "pause") == 0) {
			pause_first = 1;
			continue;
		}

		void *library = dlopen(*name, RTLD_NOW);

		check(library != NULL);

		void (*run)(void) = (void (*)(void))dlsym(library, "plugin_run");

		if (pause_first)
			await_line();
		HERE(run());
		dlclose(library);
	}
#endif
}

static NOINLINE void stdio(void)
{
	char line[16];
	FILE *file;
	DIR *directory;

	check((file = fopen("data", "w+")) != NULL);
	fprintf(file, "%9000d\n", getpid());
	fflush(file);
	fwrite((char[9000]){0}, 1, 9000, file);
	fclose(file);
	check((file = fopen("data", "r")) != NULL);
	check(fgets(line, sizeof(line), file) != NULL);
	check((directory = opendir(".")) != NULL);
	check(readdir(directory) != NULL);
	closedir(directory);
	fputc('x', fopen("data", "w")); /* which exit flushes */
}

static NOINLINE void recurse(long depth)
{
	if (depth)
		recurse(depth - 1);
	else
		unlink("/deep");
	__asm__ volatile(""); /* keeps it a call */
}

static NOINLINE void deep(void)
{
	for (long left = atol(arguments[1]); left > 0; left--)
		recurse(atol(arguments[0]));
}

/* Fills the stack above it, in turn, with rubbish, code addresses, and pointers into itself. */
static NOINLINE void smash(void)
{
	/* Static, since on aarch64 the locals are above the frame record too. */
	static volatile uintptr_t *words;
	static volatile uintptr_t values[5] = {(uintptr_t)0x4141414141414141, 0};
	static volatile int round;

	words = __builtin_frame_address(0);
	values[2] = (uintptr_t)leaf + 12;
	values[3] = (uintptr_t)realigned_frame + 60;
	values[4] = (uintptr_t)words;
	for (round = 0; round < 300; round++) {
		for (int i = 0; i < 256; i++)
			words[i + 1] = values[round < 5 ? round : rand() % 5];
		unlink("/smashed");
	}
	_exit(0);
}

static NOINLINE void smashed(void)
{
	volatile char room[4096];

	room[0] = 1;
	smash();
	check(room[0]);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {{"shapes", shapes},     {"signals", signals}, {"vdso", vdso},
		     {"threads", threads},   {"paused", paused},   {"leaderless", leaderless},
		     {"children", children}, {"plugins", plugins}, {"stdio", stdio},
		     {"deep", deep},	     {"smashed", smashed}};

	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(modes[0]); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			HERE(modes[i].run());
			return 0;
		}
	}
	return 2;
}
