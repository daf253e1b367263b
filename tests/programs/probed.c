/* Fires probes in the ways that programs do, and checks that it is not harmed by them. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT */
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/stat.h>

#include "scenario.h"

#define SEMAPHORE(name)                                                                            \
	volatile unsigned short test_##name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(tick);
SEMAPHORE(values);
SEMAPHORE(places);
SEMAPHORE(text);
SEMAPHORE(begin);
SEMAPHORE(end);
SEMAPHORE(queued);
SEMAPHORE(taken);
SEMAPHORE(left);
SEMAPHORE(done);

enum { WORKERS = 4, REQUESTS = 40 };

int probed_table[4] = {10, 20, 30, 40};
static volatile int traps;

static __attribute__((noinline)) void tick(int number)
{
	STAP_PROBE1(test, tick, number);
}

static void values(void)
{
	volatile signed char tiny = -3;
	volatile unsigned short small = 65535;
	volatile int medium = -70000;
	volatile uint64_t large = UINT64_C(1) << 40;
	volatile double real = 1.5;
	volatile int index = 2;
	int at = index;

	STAP_PROBE12(test, values, tiny, small, medium, large, -5, 6, at, -at, 9, 10, 11, 12);
	STAP_PROBE3(test, places, probed_table[1], probed_table[at], real);
}

static void strings(void)
{
	size_t page = (size_t)getpagesize();
	char *last =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(last != MAP_FAILED && munmap(last + page, page) == 0);
	memset(last, 'x', page - 1);
	STAP_PROBE4(test, text, last + page - 4, (char *)0, (char *)8, last);
}

static void *tick_often(void *unused)
{
	for (int i = 0; i < 50; i++)
		tick(i);
	return unused;
}

static void family(void)
{
	pthread_t thread = start_thread(tick_often, NULL);
	pid_t child = fork();

	if (!child) {
		tick(100);
		SAY("child %d\n", test_tick_semaphore);
		_exit(0);
	}
	CHECK(status_of(child) == 0 && pthread_join(thread, NULL) == 0);
	child = vfork(); /* NOLINT */
	if (!child) {
		tick(200); /* NOLINT */
		_exit(0);
	}
	CHECK(status_of(child) == 0);
	tick(300);
	execl("/proc/self/exe", "probed", "once", NULL);
}

static void once(void)
{
	tick(400);
	SAY("once %d\n", test_tick_semaphore);
}

static void plugin(void)
{
	for (int round = 1; round <= 2; round++) {
		void *library = dlopen(arguments[0], RTLD_NOW);
		int (*call)(int) = library ? (int (*)(int))dlsym(library, "plugin_call") : NULL;

		CHECK(call);
		SAY("%d\n", call(round));
		CHECK(dlclose(library) == 0);
	}
}

static void shared(void)
{
	int fd = open(arguments[0], O_RDWR);
	struct stat status;

	CHECK(fd >= 0 && fstat(fd, &status) == 0);
	CHECK(mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED, fd,
		   0) != MAP_FAILED);
}

/* As servers do that want their code on huge pages. The child is not traced. */
static void moved(void)
{
	size_t page = (size_t)getpagesize();
	char *code = (char *)((uintptr_t)tick & -page);
	char *copy = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(copy != MAP_FAILED);
	memcpy(copy, code, page);
	__builtin___clear_cache(copy, copy + page);
	CHECK(mprotect(copy, page, PROT_READ | PROT_EXEC) == 0);
	CHECK(mremap(copy, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, code) == code);
	CHECK(mprotect(code, page, PROT_READ | PROT_EXEC) == 0);
	tick(1);
	CHECK(status_of(start_child(once)) == 0);
}

static void count_trap(int signal)
{
	traps += signal == SIGTRAP;
}

static void mask_trap(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTRAP);
	CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static void expect_trap(bool blocked, void (*handler)(int))
{
	struct sigaction action;
	sigset_t set;

	CHECK(pthread_sigmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, SIGTRAP) == blocked);
	CHECK(sigaction(SIGTRAP, NULL, &action) == 0 && action.sa_handler == handler);
}

static void tick_in_handler(int signal)
{
	count_trap(signal);
	tick(signal);
	expect_trap(true, tick_in_handler);
}

static void own_trap(void)
{
	catch_signal(SIGTRAP, count_trap, 0);
	tick(1);
	raise(SIGTRAP);
#ifndef __aarch64__
	__asm__ volatile("int3");
#else
	raise(SIGTRAP);
#endif
	tick(2);
	SAY("%d\n", traps);
}

static void blocked_trap(void)
{
	catch_signal(SIGTRAP, count_trap, 0);
	mask_trap(SIG_BLOCK);
	tick(1);
	expect_trap(true, count_trap);
	raise(SIGTRAP);
	tick(2);
	CHECK(traps == 0);
	mask_trap(SIG_UNBLOCK);
	tick(3);
	expect_trap(false, count_trap);

	catch_signal(SIGTRAP, tick_in_handler, 0);
	raise(SIGTRAP);
	tick(6);
	expect_trap(false, tick_in_handler);

	catch_signal(SIGTRAP, SIG_IGN, 0);
	tick(7);
	expect_trap(false, SIG_IGN);
	CHECK(pthread_join(start_thread(tick_often, NULL), NULL) == 0);
	raise(SIGTRAP);
	SAY("%d\n", traps);
}

static void begin(const char *name)
{
	STAP_PROBE1(test, begin, name);
}

static void end(void)
{
	STAP_PROBE(test, end);
}

static void nested(void)
{
	end();
	mark("before");
	begin("outer");
	mark("first");
	begin("inner");
	mark("second");
	end();
	mark("third");
	end();
	mark("after");
}

static void endless(void)
{
	for (int i = 0; i < 300; i++)
		begin("again");
}

static int queue[2];

/* Neither half of the key, (id % 5, id / 5), tells the requests apart by itself. */
static void *work(void *unused)
{
	char name[32];

	mask_trap(SIG_BLOCK);
	for (int id; read(queue[0], &id, sizeof(id)) == sizeof(id);) {
		STAP_PROBE3(test, taken, 0, id % 5, id / 5);
		snprintf(name, sizeof(name), "request-%d", id);
		mark(name);
		STAP_PROBE3(test, left, 0, id % 5, id / 5);
		mark("idle");
		STAP_PROBE3(test, done, id, id % 5, id / 5);
	}
	return unused;
}

static void pool(void)
{
	pthread_t workers[WORKERS];
	char name[32];

	CHECK(pipe(queue) == 0);
	for (int i = 0; i < WORKERS; i++)
		workers[i] = start_thread(work, NULL);
	for (int id = 0; id < REQUESTS; id++) {
		const char *label = name;

		snprintf(name, sizeof(name), "request-%d", id);
		STAP_PROBE11(test, queued, id % 5, id / 5, 3, 4, 5, 6, 7, 8, 9, id, label);
		CHECK(write(queue[1], &id, sizeof(id)) == sizeof(id));
	}
	close(queue[1]);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
}

static void *tick_for_ever(void *unused)
{
	for (;;)
		tick(0);
	return unused;
}

static void tick_alone(void)
{
	tick_for_ever(NULL);
}

/* At each line of input it starts a child that ticks, and checks its own state. */
static void serve(void)
{
	char byte;

	catch_signal(SIGTRAP, count_trap, 0);
	for (long i = number_argument(0); i > 0; i--)
		start_thread(tick_for_ever, NULL);
	mask_trap(SIG_BLOCK);
	SAY("ready\n");
	for (int round = 1; read(STDIN_FILENO, &byte, 1) == 1; round++) {
		tick(round);
		expect_trap(true, count_trap);
		CHECK(traps == 0 && waitpid(-1, NULL, WNOHANG) <= 0);
		SAY("round %d semaphore %d\n", round, test_tick_semaphore);
		if (round == 1)
			SAY("child %d\n", start_child(tick_alone));
	}
}

static volatile int rounds;

static void *exit_soon(void *unused)
{
	while (rounds < 3)
		usleep(100);
	_exit(0);
	return unused;
}

static void tick_until_exit(void)
{
	start_thread(exit_soon, NULL);
	for (;; rounds++)
		tick(0);
}

/* Each child ends while the handler that its main thread has lost is being put back. */
static void cut_off(void)
{
	catch_signal(SIGTRAP, count_trap, 0);
	mask_trap(SIG_BLOCK);
	for (int i = 0; i < 20; i++)
		CHECK(status_of(start_child(tick_until_exit)) == 0);
}

/* Its child goes on when the FIFO is opened. */
static void linger(void)
{
	if (fork())
		return;
	CHECK(open(arguments[0], O_RDONLY) >= 0);
	once();
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{"values", values},	{"strings", strings},
		{"family", family},	{"once", once},
		{"plugin", plugin},	{"shared", shared},
		{"own-trap", own_trap}, {"blocked-trap", blocked_trap},
		{"nested", nested},	{"endless", endless},
		{"pool", pool},		{"serve", serve},
		{"linger", linger},	{"moved", moved},
		{"cut-off", cut_off},
	};

	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
