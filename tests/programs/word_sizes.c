/* Does the same I/O through libc whether it is built for 32 or 64 bits. */
#define _FILE_OFFSET_BITS 64
#include <poll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "scenario.h"

#define FAR ((off_t)5 << 30)

static char data[8];
static struct iovec out[] = {{"ab", 2}, {"cde", 3}};
static struct iovec in[] = {{data, 1}, {data + 1, 3}};

static void far_transfers(int fd, int copy)
{
	off_t from = FAR + 1;

	CHECK(ftruncate(fd, FAR - 1) == 0);
	CHECK(pwrite(fd, "12", 2, FAR) == 2);
	CHECK(pwritev(fd, out, 2, FAR + 2) == 5);
	CHECK(lseek(fd, FAR + 7, SEEK_SET) == FAR + 7);
	CHECK(writev(fd, out, 2) == 5);
	CHECK(pread(fd, data, 3, FAR + 1) == 3);
	CHECK(preadv(fd, in, 2, FAR + 2) == 4);
	CHECK(lseek(fd, -4, SEEK_CUR) == FAR + 8);
	CHECK(preadv2(fd, in, 2, -1, 0) == 4);
	CHECK(sendfile(copy, fd, &from, 6) == 6);
	CHECK(copy_file_range(fd, &from, copy, NULL, 2, 0) == 2);
	CHECK(fallocate(fd, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, FAR + 1, FAR + 2) == 0);
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, FAR) != MAP_FAILED);
}

static void structs(int fd)
{
	struct flock lock = {.l_type = F_WRLCK, .l_start = FAR, .l_len = FAR + 4};

	CHECK(fcntl(fd, F_SETLK, &lock) == 0);
	CHECK(futimens(fd, (struct timespec[]){{1000000001, 2}, {1000000003, 4}}) == 0);
}

/* Sends `fd` to itself, and writes to the copy. */
static void pass(int fd)
{
	struct sockaddr_un address = {AF_UNIX, "socket"};
	int server = socket(AF_UNIX, SOCK_STREAM, 0);
	int client = socket(AF_UNIX, SOCK_STREAM, 0);
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
	struct msghdr message = {NULL, 0, out, 2, control, sizeof(control), 0};
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	CHECK(bind(server, (void *)&address, sizeof(address)) == 0 && listen(server, 1) == 0);
	CHECK(connect(client, (void *)&address, sizeof(address)) == 0);
	server = accept4(server, NULL, NULL, 0);
	*header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	CHECK(sendmsg(client, &message, 0) == 5);
	message.msg_iov = in;
	CHECK(recvmsg(server, &message, 0) == 4);
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	CHECK(write(fd, "z", 1) == 1);
}

static void work(void)
{
	if (arguments[0]) {
		SAY("ready\n");
		CHECK(poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1) == 1);
	}
	CHECK(mkdir("data", 0700) == 0);

	int fd = create("data/large");

	far_transfers(fd, create("data/copy"));
	structs(fd);
	pass(fd);
}

static void write_byte(void)
{
	SAY("%zu", sizeof(long));
}

/* relay PROGRAM...: a child and then this process write a byte; the next program takes over. */
static void relay(void)
{
	CHECK(status_of(start_child(write_byte)) == 0);
	write_byte();
	if (!arguments[0])
		return;

	const char *next = arguments[0];

	arguments[0] = "relay";
	CHECK(execv(next, arguments - 1) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"work", work}, {"relay", relay}};

	CHECK(argc > 1);
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
