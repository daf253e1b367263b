/*
 * Writes ten bytes at a time in the way that its argument names, and prints each result.
 * With "wait" after it, reads a byte of its input first.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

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

int main(int argc, char **argv)
{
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
