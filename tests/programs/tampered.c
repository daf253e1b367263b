/*
 * Writes ten bytes at a time in the way that its argument names, and prints each result.
 * With "wait" after it, reads a byte of its input first. "interrupted" instead reads
 * from a FIFO while a signal comes, with each way that a handler can end.
 */
#include <err.h>
#include <setjmp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "scenario.h"

static ssize_t put(const char *way, int fd, int socket_fd)
{
	char data[] = "0123456789";
	struct iovec vector[] = {{data, 2}, {data + 2, 5}, {data + 7, 3}};
	struct msghdr message = {.msg_iov = vector, .msg_iovlen = 3};
	ssize_t result;

	if (strcmp(way, "writev") == 0)
		result = writev(fd, vector, 3);
	else if (strcmp(way, "sendmsg") == 0)
		result = sendmsg(socket_fd, &message, 0);
	else if (strcmp(way, "send") == 0)
		result = send(socket_fd, data, 10, 0);
	else
		result = write(fd, data, 10);
	if (vector[0].iov_len != 2 || vector[1].iov_len != 5 || message.msg_iovlen != 3)
		errx(1, "its arguments were changed");
	return result;
}

/* Unlike libc's, this shows what the call leaves in the register of its count. */
static long read_ten(int fd)
{
	static char data[10];
#ifdef __x86_64__
	long result = SYS_read;
	long count = sizeof(data);

	__asm__ volatile("syscall"
			 : "+a"(result), "+d"(count)
			 : "D"(fd), "S"(data)
			 : "rcx", "r11", "memory");
	CHECK(count == sizeof(data));
	return result;
#else
	long result = read(fd, data, sizeof(data));

	return result < 0 ? -errno : result;
#endif
}

static int fifo;
static sigjmp_buf away;

static void feed(int signal)
{
	CHECK(write(fifo, "0123456789", 10) == 10);
	if (signal == SIGUSR2)
		siglongjmp(away, 1);
}

static void read_through(int signal, int flags)
{
	pid_t reader = getpid();

	catch_signal(signal, feed, flags);
	CHECK(mkfifo("fifo", 0600) == 0 && (fifo = open("fifo", O_RDWR)) >= 0);
	if (!fork()) {
		await_blocked(reader);
		_exit(kill(reader, signal));
	}
	if (sigsetjmp(away, 1))
		SAY("left %ld\n", read_ten(dup(fifo)));
	else
		SAY("%ld\n", read_ten(fifo));
	CHECK(wait(NULL) > 0 && unlink("fifo") == 0);
}

static int interrupted(void)
{
	read_through(SIGUSR1, SA_RESTART);
	read_through(SIGUSR1, 0);
	read_through(SIGUSR2, 0);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "interrupted") == 0)
		return interrupted();

	int fd = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	int pair[2];
	char byte;

	if (argc < 3 || fd < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
		errx(2, "usage: tampered write|writev|send|sendmsg COUNT [wait]");
	if (argc > 3 && read(STDIN_FILENO, &byte, 1) != 1)
		err(1, "read");
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
		ssize_t result = put(argv[1], fd, pair[0]);

		if (result < 0)
			printf("%s%s", strerrorname_np(errno), left > 1 ? " " : "\n");
		else
			printf("%zd%s", result, left > 1 ? " " : "\n");
	}
	return 0;
}
