/* Hangs in the way that its first argument names, and prints "SIDE ID" lines about who is who. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int must(int result)
{
	if (result < 0) {
		perror("stuck");
		exit(1);
	}
	return result;
}

static void tell(const char *side, int id)
{
	dprintf(STDOUT_FILENO, "%s %d\n", side, id);
}

/* True in the child, which dies with its parent. */
static bool in_child(const char *side)
{
	pid_t child = must(fork());

	if (child)
		tell(side, child);
	else
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return !child;
}

static _Noreturn void rest(void)
{
	for (;;)
		pause();
}

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold;

static __attribute__((noinline)) void *take_both(void *is_second)
{
	tell(is_second ? "second" : "first", gettid());
	pthread_mutex_lock(&mutexes[!!is_second]);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(&mutexes[!is_second]);
	return NULL;
}

static void mutex_circle(void)
{
	pthread_t threads[2];

	pthread_barrier_init(&both_hold, NULL, 2);
	pthread_create(&threads[0], NULL, take_both, NULL);
	pthread_create(&threads[1], NULL, take_both, threads);
	pthread_join(threads[0], NULL);
}

static __attribute__((noinline)) void *queue_up(void *unused)
{
	pthread_mutex_lock(&mutexes[0]);
	return unused;
}

static void mutex_queue(void)
{
	pthread_t thread;

	pthread_mutex_lock(&mutexes[0]);
	for (int i = 0; i < 5; i++)
		pthread_create(&thread, NULL, queue_up, NULL);
	rest();
}

static __attribute__((noinline)) void lock_byte(int command, off_t byte)
{
	struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

	must(fcntl(must(open("locked", O_RDWR | O_CREAT, 0600)), command, &lock));
}

/* A child holds the byte that the parent wants, and another child one that it does not want. */
static void byte_locks(int command)
{
	int ready[2];
	char byte;

	must(pipe(ready));
	for (int i = 0; i < 2; i++) {
		if (in_child(i ? "other" : "bystander")) {
			lock_byte(command, i);
			must((int)write(ready[1], "", 1));
			rest();
		}
		must((int)read(ready[0], &byte, 1));
	}
	lock_byte(command, 1);
}

static void connect_over_loopback(int ends[2])
{
	struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	socklen_t size = sizeof(address);
	int listener = must(socket(AF_INET, SOCK_STREAM, 0));

	must(bind(listener, (struct sockaddr *)&address, size));
	must(listen(listener, 1));
	must(getsockname(listener, (struct sockaddr *)&address, &size));
	ends[0] = must(socket(AF_INET, SOCK_STREAM, 0));
	must(connect(ends[0], (struct sockaddr *)&address, size));
	ends[1] = must(accept(listener, NULL, NULL));
	close(listener);
	tell("port", ntohs(address.sin_port));
}

/* The child "other" keeps the far end, and the child "bystander" shares the near one. */
static void wait_on_stream(const char *kind, const char *call)
{
	static char bytes[4096];
	bool writes = strcmp(call, "write") == 0;
	int ends[2];

	if (strcmp(kind, "pipe") == 0)
		must(pipe(ends));
	else if (strcmp(kind, "unix") == 0)
		must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	else
		connect_over_loopback(ends);

	int near = ends[writes], far = ends[!writes], epoll = must(epoll_create1(0));
	struct epoll_event event = {.events = EPOLLIN};

	if (in_child("other")) {
		close(near);
		rest();
	}
	close(far);
	if (in_child("bystander"))
		rest();
	must(epoll_ctl(epoll, EPOLL_CTL_ADD, near, &event));
	if (strcmp(call, "poll") == 0)
		must(poll(&(struct pollfd){near, POLLIN, 0}, 1, -1));
	else if (strcmp(call, "epoll") == 0)
		must(epoll_wait(epoll, &event, 1, -1));
	else if (!writes)
		must((int)read(near, bytes, 1));
	else
		for (;;)
			must((int)write(near, bytes, sizeof(bytes)));
}

static __attribute__((noinline)) void wait_for_child(void)
{
	siginfo_t info;

	if (in_child("bystander"))
		rest();

	pid_t child = must(fork());

	if (!child) {
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
		rest();
	}
	tell("other", child);
	must(waitid(P_PID, (id_t)child, &info, WEXITED));
}

static int stay_in_vfork(void *unused)
{
	(void)unused;
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	tell("other", getpid());
	rest();
}

/* The parent of a vfork is in state D. */
static void sleep_uninterruptibly(void)
{
	static char stack[1 << 16] __attribute__((aligned(16)));

	must(clone(stay_in_vfork, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL));
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";

	tell("main", getpid());
	if (argc > 2)
		wait_on_stream(way, argv[2]);
	else if (strcmp(way, "circle") == 0)
		mutex_circle();
	else if (strcmp(way, "queue") == 0)
		mutex_queue();
	else if (strcmp(way, "posix") == 0 || strcmp(way, "ofd") == 0)
		byte_locks(*way == 'p' ? F_SETLKW : F_OFD_SETLKW);
	else if (strcmp(way, "child") == 0)
		wait_for_child();
	else if (strcmp(way, "vfork") == 0)
		sleep_uninterruptibly();
	return 1;
}
