/* meanings SCENARIO NUMBER: makes the call with that number, in a way that shows what it means. */
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "../programs/scenario.h"

enum { ROUNDS = 400 };

/* Examines a file again after each call, which takes its path, or else its fd. */
static void examine_after(bool by_path)
{
	int fd = create("data");
	struct stat status;

	for (long size = 0; size < ROUNDS; size++) {
		syscall(number_argument(0), by_path ? (long)"data" : fd, size, 0L);
		CHECK(stat("data", &status) == 0);
	}
}

static void resize_path(void)
{
	examine_after(true);
}

static void resize_fd(void)
{
	examine_after(false);
}

/* Looks for each name before it makes it, with the arguments of mknodat. */
static void make_names(void)
{
	char name[32];

	for (int i = 0; i < ROUNDS; i++) {
		snprintf(name, sizeof(name), "name%d", i);
		CHECK(access(name, F_OK) < 0);
		syscall(number_argument(0), AT_FDCWD, name, S_IFREG | 0600, 0);
	}
}

/* Examines the link that /proc has for an open file. */
static void examine_link(void)
{
	char status[256];

	CHECK(dup2(create("data"), 9) == 9);
	/* The old calls fail if an inode's number is too large for them. */
	CHECK(syscall(number_argument(0), "/proc/self/fd/9", status) == 0 || errno == EOVERFLOW);
}

static int ends[2];

static void signal_then_send(void)
{
	await_blocked(getppid());
	CHECK(kill(getppid(), SIGWINCH) == 0);
	await_blocked(getppid());
	CHECK(write(ends[1], "a", 1) == 1);
	pause();
}

/* Gets a signal that it ignores while it reads from a socket with a timeout. */
static void timed_read(void)
{
	struct timeval timeout = {.tv_sec = 100};
	char byte;

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0);
	start_child(signal_then_send);
	CHECK(syscall(number_argument(0), ends[0], &(struct iovec){&byte, 1}, 1, -1L, -1L, 0) == 1);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"resize-path", resize_path}, {"resize-fd", resize_fd},
		{"make-names", make_names},   {"examine-link", examine_link},
		{"timed-read", timed_read},
	};

	CHECK(argc == 3);
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
