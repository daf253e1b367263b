/*
 * A program to watch in the live view. It does what each line of the FIFO "orders" says, and
 * then makes the file "done.N" for the Nth order.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static __attribute__((noinline)) void append_lines(const char *path, long count)
{
	int fd = (int)checked(open(path, O_WRONLY | O_CREAT | O_APPEND, 0600), path);

	while (count--)
		checked(write(fd, "ten bytes\n", 10), "write");
	close(fd);
}

/* It is its own server, at a port that it writes into the file "port". */
static __attribute__((noinline)) void ask_server(long count)
{
	struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	FILE *port = fopen("port", "w");
	char byte;

	checked(bind(listener, (struct sockaddr *)&address, size), "bind");
	checked(listen(listener, 1), "listen");
	checked(getsockname(listener, (struct sockaddr *)&address, &size), "getsockname");
	if (!port || fprintf(port, "%d\n", ntohs(address.sin_port)) < 0 || fclose(port))
		err(1, "port");
	checked(connect(client, (struct sockaddr *)&address, size), "connect");

	int server = (int)checked(accept(listener, NULL, NULL), "accept");

	while (count--) {
		checked(send(client, "?", 1, 0), "send");
		checked(recv(server, &byte, 1, 0), "recv");
		checked(send(server, "!", 1, 0), "send");
		checked(recv(client, &byte, 1, 0), "recv");
	}
}

static void obey(const char *order, long count, const char *path)
{
	if (strcmp(order, "write") == 0)
		append_lines(path, count);
	else if (strcmp(order, "ask") == 0)
		ask_server(count);
	else if (strcmp(order, "miss") == 0)
		while (count--)
			checked(-!access(path, R_OK), path);
	else if (strcmp(order, "flood") == 0)
		while (access(path, F_OK) < 0)
			append_lines("/dev/null", count);
	else
		exit((int)count);
}

int main(void)
{
	FILE *orders = fopen("orders", "r+");
	char order[16], path[256];
	long count;

	for (int number = 1; orders && fscanf(orders, "%15s %ld %255s", order, &count, path) == 3;
	     number++) {
		obey(order, count, path);
		snprintf(path, sizeof(path), "done.%d", number);
		close((int)checked(creat(path, 0600), path));
	}
	return 1;
}
