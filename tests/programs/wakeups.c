/*
 * wakeups CALL DISTURBANCE: blocks in a call while a child disturbs it, and prints
 * how the call ended. With "outside" the child waits for a line on stdin instead.
 */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "scenario.h"

enum { LARGE = 1 << 20, LONG_MS = 100000, SHORT_MS = 150 };

static unsigned char data[LARGE];
static struct iovec pieces[] = {{data, 100}, {data + 100, LARGE - 300}, {data + LARGE - 200, 200}};
static int ends[2]; /* the parent's, the child's */
static int finished[2];
static int semaphore = -1;
static int timeout_ms = LONG_MS;
static pid_t parent;

static struct timespec timeout(void)
{
	return (struct timespec){timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
}

static long in_epoll_wait(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int epoll = epoll_create1(0);

	CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) == 0);
	return epoll_wait(epoll, &event, 1, timeout_ms);
}

static long in_poll(void)
{
	return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, timeout_ms);
}

static long in_read(void)
{
	return read(ends[0], data, 1);
}

static long in_timed_read(void)
{
	struct timeval time = {timeout().tv_sec, timeout().tv_nsec / 1000};

	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time)) == 0);
	return in_read();
}

static long in_sigtimedwait(void)
{
	struct timespec time = timeout();
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return sigtimedwait(&set, NULL, &time);
}

static long in_semtimedop(void)
{
	struct timespec time = timeout();

	return semtimedop(semaphore, &(struct sembuf){.sem_op = -1}, 1, &time);
}

static long in_write(void)
{
	return write(ends[0], data, LARGE);
}

static long in_writev(void)
{
	return writev(ends[0], pieces, COUNT_OF(pieces));
}

static long in_sendmsg(void)
{
	return sendmsg(ends[0], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = COUNT_OF(pieces)},
		       0);
}

static long in_waitall(void)
{
	CHECK(write(ends[1], "a", 1) == 1);
	return recv(ends[0], data, 2, MSG_WAITALL);
}

static void send_byte(void)
{
	CHECK(write(ends[1], "b", 1) == 1);
}

static void send_alarm(void)
{
	CHECK(kill(parent, SIGALRM) == 0);
}

static void post(void)
{
	CHECK(semop(semaphore, &(struct sembuf){.sem_op = 1}, 1) == 0);
}

static void drain(void)
{
	static unsigned char got[LARGE + 1];
	size_t size = 0;

	for (ssize_t part; (part = read(ends[1], got + size, sizeof(got) - size)) > 0;)
		size += (size_t)part;
	CHECK(memcmp(got, data, size) == 0 && size == LARGE);
}

static const struct blocking_call {
	const char *name;
	long (*block)(void);
	void (*release)(void);
	bool on_pipe;
} calls[] = {
	{"epoll_wait", in_epoll_wait, send_byte, false},
	{"poll", in_poll, send_byte, false},
	{"read", in_read, send_byte, false},
	{"timed-read", in_timed_read, send_byte, false},
	{"sigtimedwait", in_sigtimedwait, send_alarm, false},
	{"semtimedop", in_semtimedop, post, false},
	{"pipe-write", in_write, drain, true},
	{"pipe-writev", in_writev, drain, true},
	{"socket-write", in_write, drain, false},
	{"sendmsg", in_sendmsg, drain, false},
	{"waitall", in_waitall, send_byte, false},
};

static const struct blocking_call *call;
static char **command_line;

static void poke(int signal)
{
	await_blocked(parent);
	CHECK(kill(parent, signal) == 0);
}

static void ignored(void)
{
	poke(SIGWINCH);
	poke(SIGUSR2);
	poke(SIGCONT);
	poke(SIGCHLD);
	await_blocked(parent);
	call->release();
}

static void caught(void)
{
	poke(SIGWINCH);
	poke(SIGUSR1);
}

static void stopped(void)
{
	poke(SIGWINCH);
	poke(SIGSTOP);
}

/* If each wake-up started the timeout anew, this would never end. */
static void until_timeout(void)
{
	int signal = parent == 1 ? SIGTERM : SIGWINCH;

	for (struct pollfd end = {ends[1], POLLIN, 0}; poll(&end, 1, 10) == 0;)
		CHECK(kill(parent, signal) == 0);
}

static void hung_up(void)
{
	poke(SIGWINCH);
	await_blocked(parent);
}

static void outside(void)
{
	await_blocked(parent);
	SAY("blocked\n");
	CHECK(read(STDIN_FILENO, &(char){0}, 1) == 1);
	call->release();
}

static void disturb(void)
{
	static const struct scenario disturbances[] = {
		{"ignored", ignored},	    {"caught", caught},	  {"stopped", stopped},
		{"timeout", until_timeout}, {"hung-up", hung_up}, {"outside", outside},
	};

	close(ends[0]);
	close(finished[1]);
	CHECK(run_scenario(disturbances, COUNT_OF(disturbances), command_line + 1) == 0);
	/* Its end would release the call. */
	if (strcmp(command_line[2], "hung-up") != 0)
		CHECK(read(finished[0], &(char){0}, 1) == 0);
}

static void on_signal(int signal)
{
	(void)signal;
}

static void prepare(void)
{
	for (size_t i = 0; i < LARGE; i++)
		data[i] = (unsigned char)(i % 251);
	if (call->on_pipe) {
		int pipe_ends[2];

		CHECK(pipe(pipe_ends) == 0);
		ends[0] = pipe_ends[1];
		ends[1] = pipe_ends[0];
	} else {
		CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	}
	if (call->block == in_semtimedop)
		CHECK((semaphore = semget(IPC_PRIVATE, 1, 0600)) >= 0);
	catch_signal(SIGUSR1, on_signal, 0);
	catch_signal(SIGUSR2, SIG_IGN, 0);
}

/* Only a parent can tell that a traced task has really stopped. */
static void supervise(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		return;
	CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	CHECK(kill(child, SIGCONT) == 0);
	_exit(status_of(child) != 0);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < COUNT_OF(calls); i++)
		if (strcmp(calls[i].name, argv[1]) == 0)
			call = &calls[i];
	CHECK(call);
	command_line = argv;
	if (strcmp(argv[2], "stopped") == 0)
		supervise();
	parent = getpid();
	if (strcmp(argv[2], "timeout") == 0)
		timeout_ms = SHORT_MS;
	prepare();
	CHECK(pipe(finished) == 0);

	pid_t child = start_child(disturb);

	if (call->block != in_waitall)
		close(ends[1]);

	long result = call->block();

	if (result < 0)
		SAY("%s\n", strerrorname_np(errno));
	else if (call->release == drain)
		SAY("%s\n", result == LARGE ? "whole" : "short");
	else
		SAY("%ld\n", result);
	semctl(semaphore, 0, IPC_RMID);
	close(ends[0]);
	close(finished[1]);
	return status_of(child) != 0;
}
