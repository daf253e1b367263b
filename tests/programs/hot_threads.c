/* Threads and processes that share hot sites and descriptions. */
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "hot.h"

static atomic_bool finished;
static int pair[2];
static int channel[2];

static long receive(int fd, size_t size)
{
	char data[8];
	struct iovec vector = {data, size};
	struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};

	return recvmsg(fd, &message, MSG_WAITALL);
}

/* Half of it has come, so a wake-up would end the call with that half. */
static void wait_for_all(void)
{
	CHECK(receive(pair[0], 8) == 8);
}

static void wait_for_event(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int set = epoll_create1(0);

	CHECK(epoll_ctl(set, EPOLL_CTL_ADD, channel[0], &event) == 0);
	CHECK(syscall(SYS_epoll_pwait, set, &event, 1, -1, NULL, 8) == 1);
}

static sigset_t awaited;

static void wait_for_signal(void)
{
	CHECK(syscall(SYS_rt_sigtimedwait, &awaited, NULL, NULL, 8) == SIGUSR1);
}

static struct sleeper {
	void (*sleep)(void);
	long call;
	atomic_int tid;
	pthread_t thread;
	long switches;
} sleepers[] = {
	{.sleep = wait_for_all, .call = SYS_recvmsg},
	{.sleep = wait_for_event, .call = SYS_epoll_pwait},
	{.sleep = wait_for_signal, .call = SYS_rt_sigtimedwait},
};

static void *run_sleeper(void *argument)
{
	struct sleeper *sleeper = argument;

	sleeper->tid = gettid();
	sleeper->sleep();
	put_many(HOT);
	return NULL;
}

static long switches_of(pid_t tid)
{
	return strtol(proc_value(tid, "status", "\nvoluntary_ctxt_switches"), NULL, 10);
}

static void heat_messages(void)
{
	int own[2];

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, own) == 0);
	for (int i = 0; i < HOT; i++)
		CHECK(send(own[1], "x", 1, 0) == 1 && receive(own[0], 1) == 1);
}

/* Sites get hot, the one in which a thread sleeps too. With an argument, that one is hot before. */
static void sleeping(void)
{
	sigaddset(&awaited, SIGUSR1);
	CHECK(sigprocmask(SIG_BLOCK, &awaited, NULL) == 0);
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && pipe(channel) == 0);
	CHECK(send(pair[1], "half", 4, 0) == 4);
	if (arguments[0])
		heat_messages();
	for (struct sleeper *each = sleepers; each < sleepers + COUNT_OF(sleepers); each++) {
		each->thread = start_thread(run_sleeper, each);
		await_call(&each->tid, each->call);
		each->switches = switches_of(each->tid);
	}
	put_many(HOT);
	heat_messages();
	for (size_t i = 0; i < COUNT_OF(sleepers); i++) {
		await_state(sleepers[i].tid, "S");
		CHECK(switches_of(sleepers[i].tid) == sleepers[i].switches);
	}
	/* One at a time, so that the order of their writes is known. */
	CHECK(send(pair[1], "rest", 4, 0) == 4 && pthread_join(sleepers[0].thread, NULL) == 0);
	CHECK(write(channel[1], "x", 1) == 1 && pthread_join(sleepers[1].thread, NULL) == 0);
	CHECK(pthread_kill(sleepers[2].thread, SIGUSR1) == 0);
	CHECK(pthread_join(sleepers[2].thread, NULL) == 0);
}

static atomic_bool drawing;

/* The kernel cuts this call short for any wake-up, though it never sleeps. */
static void *draw_random(void *unused)
{
	static char bytes[16 << 20];

	do {
		drawing = true;
		CHECK(getrandom(bytes, sizeof(bytes), 0) == sizeof(bytes));
	} while (!finished);
	return unused;
}

static void busy(void)
{
	pthread_t thread = start_thread(draw_random, NULL);

	while (!drawing)
		usleep(500);
	put_many(HOT);
	heat_messages();
	finished = true;
	CHECK(pthread_join(thread, NULL) == 0);
}

enum { CROWD = 12 };
static pthread_barrier_t barrier;

/* Each thread has a file of its own, named by a letter, and checks every result. */
static void *use_many_sites(void *name)
{
	char byte;

	pthread_barrier_wait(&barrier);
	for (int i = 0; i < 300; i++) {
		int fd = create(name);
		struct iovec vector = {name, 1};

		CHECK(lseek(fd, 0, SEEK_END) == 2L * i);
		CHECK(write(fd, name, 1) == 1 && writev(fd, &vector, 1) == 1);
		CHECK(pread(fd, &byte, 1, i) == 1 && byte == *(char *)name);
		CHECK(read(fd, &byte, 1) == 0 && close(fd) == 0);
	}
	return NULL;
}

static void crowd(void)
{
	static char names[CROWD][2];
	pthread_t threads[CROWD];

	CHECK(pthread_barrier_init(&barrier, NULL, CROWD) == 0);
	for (int i = 0; i < CROWD; i++) {
		names[i][0] = (char)('a' + i);
		threads[i] = start_thread(use_many_sites, names[i]);
	}
	for (int i = 0; i < CROWD; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static void *do_nothing(void *unused)
{
	return unused;
}

/* From its first thread on, a libc makes these calls in a way that can be cancelled. */
static void once_threaded(void)
{
	char byte;

	CHECK(pthread_join(start_thread(do_nothing, NULL), NULL) == 0);
	for (int i = 0; i < 10 * HOT; i++) {
		int fd = open("out", O_RDONLY);

		put();
		CHECK(read(fd, &byte, 1) == 1 && pread(fd, &byte, 1, i) == 1 && close(fd) == 0);
	}
}

static int log_fd;

/* Each record is its writer's id, so the file tells where every write went. */
static void *append_recorded(void *unused)
{
	int32_t tid = gettid();

	for (int i = 0; !finished || i < HOT; i++) {
		CHECK(write(log_fd, &tid, sizeof(tid)) == sizeof(tid));
		usleep(50);
	}
	return unused;
}

/* A call with so many iovecs always stops. With an argument, the description has O_APPEND. */
static void mixed(void)
{
	int32_t tid = gettid();
	struct iovec vector[65] = {{&tid, sizeof(tid)}};

	log_fd = open("log", O_WRONLY | O_CREAT | O_TRUNC | (arguments[0] ? O_APPEND : 0), 0600);

	pthread_t thread = start_thread(append_recorded, NULL);

	for (int i = 0; i < 3 * HOT; i++)
		CHECK(writev(log_fd, vector, COUNT_OF(vector)) == sizeof(tid));
	finished = true;
	CHECK(pthread_join(thread, NULL) == 0);
}

enum { PLAYERS = 3 };

/* Processes pass a token round, and the one that holds it writes to the inherited stdout. */
static void processes(void)
{
	int ring[PLAYERS][2];
	pid_t children[PLAYERS];
	char token;

	for (int i = 0; i < PLAYERS; i++)
		CHECK(pipe(ring[i]) == 0);
	for (int i = 0; i < PLAYERS; i++) {
		children[i] = fork();
		CHECK(children[i] >= 0);
		if (children[i])
			continue;
		for (int turn = 0; turn < 2 * HOT; turn++) {
			CHECK(read(ring[i][0], &token, 1) == 1);
			CHECK(write(STDOUT_FILENO, "x", 1) == 1);
			CHECK(write(ring[(i + 1) % PLAYERS][1], &token, 1) == 1);
		}
		_exit(0);
	}
	CHECK(write(ring[0][1], "t", 1) == 1);
	for (int i = 0; i < PLAYERS; i++)
		CHECK(status_of(children[i]) == 0);
	_exit(0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"sleeping", sleeping},		  {"busy", busy},   {"crowd", crowd},
		{"once-threaded", once_threaded}, {"mixed", mixed}, {"processes", processes},
	};

	(void)argc;
	return run_hot_scenario(scenarios, COUNT_OF(scenarios), argv);
}
