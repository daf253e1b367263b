/*
 * crowd KIND COUNT CALLS: makes COUNT threads, processes or fds, each of which gets one
 * write. Then it makes CALLS reads, and prints the nanoseconds that one took.
 */
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "scenario.h"

static pthread_barrier_t barrier;
static int data;

static void write_once(void)
{
	CHECK(pwrite(data, "x", 1, 0) == 1);
}

static void time_reads(void)
{
	long calls = number_argument(1);
	struct timespec start;
	struct timespec end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < calls; i++)
		CHECK(pread(data, &(char){0}, 1, 0) >= 0);
	clock_gettime(CLOCK_MONOTONIC, &end);
	if (calls)
		SAY("%.0f\n", ((double)(end.tv_sec - start.tv_sec) * 1e9 +
			       (double)(end.tv_nsec - start.tv_nsec)) /
				      (double)calls);
}

static void *write_and_idle(void *unused)
{
	write_once();
	pthread_barrier_wait(&barrier);
	for (;;)
		pause();
	return unused;
}

static void threads(void)
{
	pthread_barrier_init(&barrier, NULL, (unsigned)number_argument(0) + 1);
	for (long i = number_argument(0); i > 0; i--)
		start_thread(write_and_idle, NULL);
	pthread_barrier_wait(&barrier);
	time_reads();
}

static void processes(void)
{
	enum { AT_ONCE = 8 };

	for (long i = 0; i < number_argument(0); i++) {
		start_child(write_once);
		if (i >= AT_ONCE)
			CHECK(wait(NULL) > 0);
	}
	while (wait(NULL) > 0)
		continue;
	time_reads();
}

static void fds(void)
{
	struct rlimit limit;

	CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	limit.rlim_cur = limit.rlim_max;
	CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	for (long i = number_argument(0); i > 0; i--) {
		data = create("data");
		write_once();
	}
	time_reads();
}

/* COUNT calls that are not I/O. */
static void no_io(void)
{
	struct timespec time;
	int word = 0;

	for (long i = 0; i < number_argument(0); i += 4) {
		syscall(SYS_getpid);
		syscall(SYS_futex, &word, 1 /* FUTEX_WAKE */, 1, NULL, NULL, 0);
		syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
		syscall(SYS_brk, 0);
		if (i % 1000 == 0)
			munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			       4096);
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"threads", threads}, {"processes", processes}, {"fds", fds}, {"no-io", no_io}};

	CHECK(argc == 4);
	data = create("data");
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
