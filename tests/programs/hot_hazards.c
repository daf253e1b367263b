/*
 * What can happen to a thread in a hot call. Each scenario checks itself, and
 * prints how many bytes it wrote to "out", one per call.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "own_code.h"

enum { HOT = 300 };

static int out;
static int channel[2];
static atomic_long written;
static atomic_long handled;

static void put(void)
{
	if (write(out, "x", 1) != 1)
		err(1, "write");
	written++;
}

static void warm_up(void)
{
	char byte;

	for (int i = 0; i < HOT; i++) {
		put();
		if (write(channel[1], "x", 1) != 1 || read(channel[0], &byte, 1) != 1)
			err(1, "pipe");
	}
}

static void on_alarm(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	/* NOLINTNEXTLINE(bugprone-signal-handler): nothing is loaded meanwhile */
	if (!is_own_code(interrupted_address(context)))
		abort();
	put();
	handled++;
}

static void set_alarm(int flags, long period)
{
	struct sigaction action = {.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO | flags};
	struct itimerval timer = {{0, period}, {0, period}};

	if (sigaction(SIGALRM, &action, NULL) < 0 || setitimer(ITIMER_REAL, &timer, NULL) < 0)
		err(1, "alarm");
}

/* Handlers must only ever interrupt the program's own code. */
static void signal_storm(void)
{
	set_alarm(SA_RESTART, 700);
	while (handled < 400) {
		put();
		close(open("out", O_RDONLY));
	}
	set_alarm(0, 0);
}

static void interrupted(void)
{
	char byte;

	set_alarm(0, 5000);
	if (read(channel[0], &byte, 1) != -1 || errno != EINTR)
		errx(1, "no EINTR");
	set_alarm(SA_RESTART, 0);
}

static void clean_up(void *unused)
{
	(void)unused;
	put();
}

static void *read_forever(void *unused)
{
	char byte;

	warm_up();
	/* With -fexceptions, glibc runs this only by unwinding. */
	pthread_cleanup_push(clean_up, NULL);
	handled = gettid();
	while (read(channel[0], &byte, 1) == 1)
		continue;
	pthread_cleanup_pop(0);
	return unused;
}

static pthread_t start_blocked_reader(void)
{
	pthread_t thread;
	char path[64];
	char call[8] = "r"; /* "running", or a number */

	if (pthread_create(&thread, NULL, read_forever, NULL))
		errx(1, "pthread_create");
	while (call[0] == 'r' || strtol(call, NULL, 10) != SYS_read) {
		snprintf(path, sizeof(path), "/proc/self/task/%ld/syscall", (long)handled);

		int fd = open(path, O_RDONLY);

		if (fd >= 0 && (read(fd, call, sizeof(call) - 1) < 0 || close(fd) < 0))
			err(1, "%s", path);
	}
	return thread;
}

static void cancelled(void)
{
	pthread_t thread = start_blocked_reader();
	long before = written;
	void *result = NULL;

	if (pthread_cancel(thread) || pthread_join(thread, &result) || result != PTHREAD_CANCELED ||
	    written != before + 1)
		errx(1, "the cleanup did not run");
}

static void *write_when_cancelled(void *unused)
{
	warm_up();
	pthread_cancel(pthread_self());
	put();
	return unused;
}

/* A request that came before the call keeps it from running. */
static void cancelled_before(void)
{
	pthread_t thread;
	void *result = NULL;

	if (pthread_create(&thread, NULL, write_when_cancelled, NULL) ||
	    pthread_join(thread, &result) || result != PTHREAD_CANCELED)
		errx(1, "not cancelled");
}

static void killed(void)
{
	start_blocked_reader();
	for (int i = 0; i < HOT; i++)
		put();
	dprintf(STDOUT_FILENO, "%ld\n", (long)written);
	kill(getpid(), SIGKILL);
}

/* Each turn is ordered after the last by a lock alone, so only the clock tells the order. */
static void *take_turns(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	for (int i = 0; i < 3000; i++) {
		pthread_mutex_lock(&lock);
		put();
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static void turns(void)
{
	pthread_t threads[4];

	for (size_t i = 0; i < 4; i++)
		if (pthread_create(&threads[i], NULL, take_turns, NULL))
			errx(1, "pthread_create");
	for (size_t i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

#ifdef __x86_64__
/*
 * write(fd, buffer, count) by each form of site that is patched, then one that cannot
 * be. Each has a second way in, straight to an instruction that the patch touches.
 */
typedef long writer(int fd, const char *buffer, size_t count);
extern writer by_mov, by_mov_midway, by_cmp, by_cmp_midway, by_padding, by_padding_midway, cramped;
/* Its store ends in the same bytes as "mov $1,%eax". It returns what it stored. */
extern writer after_store;
extern unsigned char sites_start[], sites_end[];

__asm__(".pushsection .text\n .balign 4096\n sites_start: .fill 256, 1, 0xcc\n"
	"by_mov: mov $1, %eax\n 1: syscall\n ret\n .fill 256, 1, 0xcc\n"
	"by_mov_midway: mov $1, %eax\n jmp 1b\n .fill 256, 1, 0xcc\n"
	"by_cmp: xor %eax, %eax\n inc %eax\n syscall\n 2: cmp $-4096, %rax\n ret\n"
	"by_cmp_midway: call cramped\n jmp 2b\n .fill 256, 1, 0xcc\n .balign 8\n"
	"by_padding_midway: .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n"
	"by_padding: xor %eax, %eax\n inc %eax\n syscall\n ret\n .fill 256, 1, 0xcc\n"
	"cramped: xor %eax, %eax\n inc %eax\n syscall\n ret\n .fill 256, 1, 0xcc\n"
	"after_store: mov $1, %eax\n movl $1, -0x48(%rsp)\n syscall\n"
	"movl -0x48(%rsp), %eax\n movl $0, -0x48(%rsp)\n ret\n .fill 256, 1, 0xcc\n"
	"sites_end: .balign 4096\n .popsection");

static void call_sites(void)
{
	writer *const writers[] = {by_mov,     by_mov_midway,	  by_cmp, by_cmp_midway,
				   by_padding, by_padding_midway, cramped};

	for (int round = 0; round < HOT; round++)
		for (size_t i = 0; i < sizeof(writers) / sizeof(writers[0]); i++, written++)
			if (writers[i](out, "x", 1) != 1)
				errx(1, "site %zu failed", i);
}

static void rewritten(void)
{
	static unsigned char original[4096];
	size_t size = (size_t)(sites_end - sites_start);

	memcpy(original, sites_start, size);
	call_sites();
	if (mprotect(sites_start, size, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
		err(1, "mprotect");
	if (memcmp(original, sites_start, size) != 0)
		errx(1, "the code is not the program's own");
	call_sites();
}

static void lookalike(void)
{
	for (int i = 0; i < HOT; i++, written++)
		if (after_store(out, "x", 1) != 1)
			errx(1, "the store did not happen");
}

static void count_signal(int signal)
{
	(void)signal;
	handled++;
}

/* New code takes the place of patched code, and gets a signal where the padding's jump was. */
static void replaced(void)
{
	unsigned char *hop = (unsigned char *)by_padding_midway + 3;

	call_sites();
	if (mmap(sites_start, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		err(1, "mmap");
	memset(sites_start, 0xf4, 4096); /* hlt */
	hop[-1] = 0xcc;			 /* int3 */
	hop[0] = 0xc3;			 /* ret */
	signal(SIGTRAP, count_signal);
	((void (*)(void))(hop - 1))();
}

/* Overwrites the count of bytes in its own ring. */
static void scribbled(void)
{
	int fd = -1;

	for (int i = 0; i < HOT; i++) {
		close(fd);
		fd = open("first", O_WRONLY | O_CREAT, 0600);
	}
	__asm__ volatile("addq $12345, %%gs:192" : : : "memory");
	/* These are lost, unless the tracer is very quick. */
	if (close(fd) < 0 || open("second", O_WRONLY | O_CREAT, 0600) != fd)
		err(1, "second");
	warm_up();
	/* This one stops, so the gap ends here at the latest. */
	if (ioctl(fd, FIONCLEX) < 0 || write(fd, "after", 5) != 5)
		err(1, "second");
}
#else
/* A site that has not been hot so far. */
static void call_sites(void)
{
	for (int round = 0; round < HOT; round++, written++)
		if (syscall(SYS_write, out, "x", 1) != 1)
			err(1, "write");
}
#endif

/* Its own sites would need stubs, and nothing more can be mapped. */
static void no_room(void)
{
	if (setrlimit(RLIMIT_AS, &(struct rlimit){0, RLIM_INFINITY}) < 0)
		err(1, "setrlimit");
	call_sites();
	setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}

/* The recorder faults on the pointer, and each SIGCONT stops the thread ahead of any signal. */
static void wild(void)
{
	char *nowhere = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pid_t parent = getpid();
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	while (!child && kill(parent, SIGCONT) == 0)
		usleep(20);
	if (!child)
		_exit(0);
	for (int i = 0; i < 5000; i++)
		if (write(out, nowhere, 1) != -1 || errno != EFAULT)
			errx(1, "no EFAULT");
	kill(child, SIGKILL);
}

/* The tracer looks again at a name that is 250 ms old, by when the fd stands for the other. */
static void relinked(void)
{
	if (close(creat("first", 0600)) < 0 || link("first", "second") < 0)
		err(1, "link");
	for (int i = 0; i < HOT; i++)
		close(open("first", O_WRONLY));

	int fd = open("first", O_WRONLY);

	usleep(300000);
	if (write(fd, "1st", 3) != 3 || close(fd) < 0 || open("second", O_WRONLY) != fd)
		err(1, "first");
}

static void *fork_once(void *unused)
{
	int status;

	handled = 1;

	pid_t child = fork();

	if (!child) {
		out = open("/dev/null", O_WRONLY);
		call_sites();
		_exit(0);
	}
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "the child failed");
	return unused;
}

/* Sites get hot while another thread is inside a fork, which its many pages make slow. */
static void forking(void)
{
	enum { SIZE = 64 << 20 };
	char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	pthread_t thread;

	if (pages == MAP_FAILED || pthread_create(&thread, NULL, fork_once, NULL))
		errx(1, "cannot start");
	while (!handled)
		continue;
	call_sites();
	pthread_join(thread, NULL);
}

/* The recorder would call statx after an open. */
static void filtered(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_statx, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {4, code};

	for (int i = 0; i < 2 * HOT; i++) {
		if (i == HOT && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
				 prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0))
			err(1, "seccomp");
		close(open("out", O_RDONLY));
		put();
	}
}

static void null_call(void)
{
	void (*volatile nothing)(void) = NULL;

	dprintf(STDOUT_FILENO, "%ld\n", (long)written);
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	nothing(); /* NOLINT(clang-analyzer-core.CallAndMessage): the fault is the point */
}

/* It shares the memory and has its parent's id, and calls while the parent sleeps in a call. */
static int run_namesake(void *unused)
{
	(void)unused;
	for (int i = 0; i < HOT; i++)
		put();
	return write(channel[1], "late", 4) != 4;
}

/* For the first process of a pid namespace. */
static void namesake(void)
{
	static _Alignas(16) char stack[64 * 1024];
	char text[4];
	int status;

	if (clone(run_namesake, stack + sizeof(stack), CLONE_VM | CLONE_NEWPID | SIGCHLD, NULL) < 0)
		err(1, "clone");
	if (read(channel[0], text, 4) != 4 || wait(&status) < 0 || status)
		errx(1, "the child failed");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{"storm", signal_storm},  {"interrupted", interrupted},
		{"cancelled", cancelled}, {"killed", killed},
		{"turns", turns},	  {"sites", call_sites},
		{"filtered", filtered},	  {"no-room", no_room},
		{"wild", wild},		  {"relinked", relinked},
		{"forking", forking},	  {"cancelled-before", cancelled_before},
		{"null-call", null_call}, {"namesake", namesake},
#ifdef __x86_64__
		{"rewritten", rewritten}, {"scribbled", scribbled},
		{"lookalike", lookalike}, {"replaced", replaced},
#endif
	};

	out = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (argc != 2 || out < 0 || pipe(channel) < 0)
		err(2, "usage: hot_hazards SCENARIO");
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			warm_up();
			scenarios[i].run();
			printf("%ld\n", (long)written);
			return 0;
		}
	}
	errx(2, "no such scenario");
}
