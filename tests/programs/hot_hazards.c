/*
 * What can happen to a thread in a hot call. Each scenario checks itself, and
 * prints how many bytes it wrote to "out", one per call.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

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
	Dl_info object;

	(void)signal;
	(void)info;
	/* NOLINTNEXTLINE(bugprone-signal-handler): nothing is loaded meanwhile */
	if (!dladdr((void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], &object))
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

static void clean_up(const int *unused)
{
	(void)unused;
	put();
}

static void *read_forever(void *unused)
{
	/* Only unwinding runs this. */
	__attribute__((cleanup(clean_up))) int guard = 0;
	char byte;

	warm_up();
	handled = gettid();
	while (read(channel[0], &byte, 1) == 1)
		continue;
	return unused;
}

static pthread_t start_blocked_reader(void)
{
	pthread_t thread;
	char path[64];
	char call[3] = "";

	if (pthread_create(&thread, NULL, read_forever, NULL))
		errx(1, "pthread_create");
	while (strcmp(call, "0 ") != 0) {
		snprintf(path, sizeof(path), "/proc/self/task/%ld/syscall", (long)handled);

		int fd = open(path, O_RDONLY);

		if (fd >= 0 && (read(fd, call, 2) < 0 || close(fd) < 0))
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

static void killed(void)
{
	start_blocked_reader();
	warm_up();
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

/*
 * write(fd, buffer, count) by each form of site that is patched, then one that cannot
 * be. Each has a second way in, straight to an instruction that the patch touches.
 */
typedef long writer(int fd, const char *buffer, size_t count);
extern writer by_mov, by_mov_midway, by_cmp, by_cmp_midway, by_padding, by_padding_midway, cramped;
extern unsigned char sites_start[], sites_end[];

__asm__(".pushsection .text\n .balign 4096\n sites_start: .fill 256, 1, 0xcc\n"
	"by_mov: mov $1, %eax\n 1: syscall\n ret\n .fill 256, 1, 0xcc\n"
	"by_mov_midway: mov $1, %eax\n jmp 1b\n .fill 256, 1, 0xcc\n"
	"by_cmp: xor %eax, %eax\n inc %eax\n syscall\n 2: cmp $-4096, %rax\n ret\n"
	"by_cmp_midway: call cramped\n jmp 2b\n .fill 256, 1, 0xcc\n .balign 8\n"
	"by_padding_midway: .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n"
	"by_padding: xor %eax, %eax\n inc %eax\n syscall\n ret\n .fill 256, 1, 0xcc\n"
	"cramped: xor %eax, %eax\n inc %eax\n syscall\n ret\n .fill 256, 1, 0xcc\n"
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

/* Overwrites the count of bytes in its own ring. */
static void scribbled(void)
{
	__asm__ volatile("addq $12345, %%gs:192" : : : "memory");
	warm_up();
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
		{"rewritten", rewritten}, {"filtered", filtered},
		{"scribbled", scribbled},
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
