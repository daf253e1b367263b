/*
 * growth KIND SIZE: loads whose cost to a tracer may grow faster than they do. Each prints
 * the nanoseconds that one of its steps took.
 */
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "scenario.h"

enum { ROUNDS = 1000, WRITES = 100 };

static double started;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void say_time(long steps)
{
	SAY("%.0f\n", (now() - started) / (double)steps);
}

/* Starts children one by one. Each writes to ./data, tells its parent, and then idles. */
static void start_idlers(const int hold[2])
{
	int data = create("data");
	int ready[2];
	char byte;

	CHECK(pipe(ready) == 0);
	for (long i = number_argument(0); i > 0; i--) {
		pid_t child = fork();

		CHECK(child >= 0);
		if (!child) {
			close(hold[1]);
			for (int j = 0; j < WRITES; j++)
				CHECK(pwrite(data, "x", 1, 0) == 1);
			CHECK(write(ready[1], "x", 1) == 1 && read(hold[0], &byte, 1) == 0);
			_exit(0);
		}
		CHECK(read(ready[0], &byte, 1) == 1);
	}
}

static void among_idlers(bool times_start)
{
	int hold[2];

	CHECK(pipe(hold) == 0);
	started = now();
	start_idlers(hold);
	if (!times_start) {
		started = now();
		for (int i = 0; i < ROUNDS; i++)
			CHECK(chdir(".") == 0);
	}
	say_time(times_start ? number_argument(0) : ROUNDS);
	close(hold[1]);
	while (wait(NULL) > 0)
		continue;
}

static void live_start(void)
{
	among_idlers(true);
}

static void live_stop(void)
{
	among_idlers(false);
}

static void unlinks(void)
{
	struct rlimit limit;
	char name[32];

	CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
	limit.rlim_cur = limit.rlim_max;
	CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	for (long i = number_argument(0); i > 0; i--) {
		snprintf(name, sizeof(name), "held%ld", i);
		create(name);
	}
	started = now();
	for (int i = 0; i < ROUNDS; i++)
		CHECK(close(create("brief")) == 0 && unlink("brief") == 0);
	say_time(ROUNDS);
}

struct ring {
	int fd;
	struct io_uring_params params;
	char *memory;
	unsigned *indexes;
};

/* Its entries are no-ops with one user_data. Exit status 77 says that this kernel has no rings. */
static struct ring make_ring(unsigned entries)
{
	struct ring ring = {0};

	ring.fd = (int)syscall(SYS_io_uring_setup, entries, &ring.params);
	if (ring.fd < 0)
		_exit(77);
	entries = ring.params.sq_entries;
	ring.memory = mmap(NULL, ring.params.sq_off.array + entries * sizeof(unsigned),
			   PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, IORING_OFF_SQ_RING);
	CHECK(ring.memory != MAP_FAILED);
	CHECK(mmap(NULL, entries * sizeof(struct io_uring_sqe), PROT_READ, MAP_SHARED, ring.fd,
		   IORING_OFF_SQES) != MAP_FAILED);
	ring.indexes = (unsigned *)(ring.memory + ring.params.sq_off.array);
	for (unsigned i = 0; i < entries; i++)
		ring.indexes[i] = i;
	return ring;
}

static long submit_up_to(const struct ring *ring, unsigned tail)
{
	__atomic_store_n((unsigned *)(ring->memory + ring->params.sq_off.tail), tail,
			 __ATOMIC_RELEASE);
	return syscall(SYS_io_uring_enter, ring->fd, tail, 0, 0, NULL, 0);
}

static void namesakes(void)
{
	unsigned count = (unsigned)number_argument(0);
	struct ring ring = make_ring(count);

	started = now();
	CHECK(submit_up_to(&ring, count) == count);
	say_time(count);
}

/* Of four entries, the one at this place has a bad index. It prints nothing. */
static void bad_index(void)
{
	struct ring ring = make_ring(4);
	long place = number_argument(0);

	ring.indexes[place] = 99;
	CHECK(submit_up_to(&ring, 4) == place);
	CHECK(submit_up_to(&ring, 4) == 3 - place);
	CHECK(*(unsigned *)(ring.memory + ring.params.sq_off.dropped) == 1);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"live-start", live_start},
						    {"live-stop", live_stop},
						    {"unlinks", unlinks},
						    {"namesakes", namesakes},
						    {"bad-index", bad_index}};

	CHECK(argc == 3);
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
