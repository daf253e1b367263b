/* Makes each kind of call that the recorder takes, often enough to get hot, the same way every run.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 60, SIZE_WANTED = 0x200 };

static long checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

#define MUST(call) checked(call, #call)

static void transfers(int round)
{
	char first[40];
	char second[7];
	struct iovec vector[] = {{first, sizeof(first)}, {second, sizeof(second)}};
	int fd = MUST(open("data", O_RDWR | O_CREAT, 0600));
	int copy = MUST(fcntl(fd, F_DUPFD_CLOEXEC, 20));
	int log = MUST(open("log", O_WRONLY | O_CREAT | O_APPEND, 0600));

	memset(first, 'a' + round % 26, sizeof(first));
	memset(second, '0' + round % 10, sizeof(second));
	MUST(lseek(fd, round, SEEK_SET));
	MUST(write(fd, first, 1 + round % sizeof(first)));
	MUST(writev(copy, vector, 2));
	MUST(pwrite(fd, second, sizeof(second), 3));
	MUST(lseek(copy, 1, SEEK_SET));
	MUST(read(fd, first, sizeof(first)));
	MUST(readv(copy, vector, 2));
	MUST(pread(fd, first, sizeof(first), 2));
	MUST(syscall(SYS_read, fd, first, 5));
	MUST(write(log, second, sizeof(second)));
	MUST(write(STDOUT_FILENO, "line\n", 5));
	MUST(ftruncate(fd, 200));
	MUST(fdatasync(log));
	MUST(close(log));
	MUST(close(copy));
	MUST(close(fd));
}

static void locks(void)
{
	struct flock lock = {.l_type = F_WRLCK, .l_start = 5, .l_len = 9};
	int fd = MUST(open("data", O_RDWR | O_NOFOLLOW));

	MUST(fcntl(fd, F_SETLK, &lock));
	MUST(fcntl(fd, F_GETLK, &lock));
	MUST(fcntl(fd, F_GETFL));
	MUST(flock(fd, LOCK_SH));
	MUST(close(fd));
}

static void names(void)
{
	char target[64];
	struct stat status;
	uint64_t extended[32]; /* a struct statx, which musl lacks */
	DIR *listing = opendir("dir");
	int fd = MUST(open("link/temporary", O_RDWR | O_CREAT | O_EXCL, 0600));

	if (!listing)
		err(1, "opendir");
	while (readdir(listing))
		continue;
	MUST(fstatat(dirfd(listing), "temporary", &status, 0));
	MUST(syscall(SYS_statx, AT_FDCWD, "link", AT_SYMLINK_NOFOLLOW, SIZE_WANTED, extended));
	MUST(readlink("link", target, sizeof(target)));
	MUST(rename("dir/temporary", "dir/renamed"));
	MUST(write(fd, "after the rename", 16));
	MUST(unlink("dir/renamed"));
	MUST(write(fd, "after the unlink", 16));
	MUST(close(fd));
	MUST(closedir(listing));
	if (access("missing", R_OK) == 0 || open("dir/../missing", O_RDONLY) >= 0 ||
	    syscall(SYS_openat, AT_FDCWD, NULL, O_RDONLY) >= 0 ||
	    syscall(SYS_openat, AT_FDCWD, 0x10000, O_RDONLY) >= 0)
		errx(1, "found what is not there");
}

static void messages(const int pair[2])
{
	char data[16] = "to the other end";
	struct sockaddr_un from;
	socklen_t size = sizeof(from);
	struct iovec vector[] = {{data, 4}, {data + 4, 12}};
	struct msghdr message = {.msg_iov = vector, .msg_iovlen = 2};

	MUST(send(pair[0], data, sizeof(data), 0));
	MUST(recvfrom(pair[1], data, sizeof(data), 0, (struct sockaddr *)&from, &size));
	MUST(sendmsg(pair[0], &message, 0));
	MUST(recvmsg(pair[1], &message, 0));
}

static void controls(void)
{
	char terminal[64];
	int waiting;
	int on = 1;
	int fd = MUST(open("data", O_RDWR));
	int log = MUST(open("log", O_RDONLY));

	MUST(ioctl(fd, FIOCLEX));
	MUST(ioctl(fd, FIONBIO, &on));
	MUST(ioctl(fd, FIONREAD, &waiting));
	if (ioctl(fd, TCGETS, terminal) == 0)
		errx(1, "a file is a terminal");
	MUST(munmap((void *)MUST((long)mmap(NULL, 100, PROT_READ, MAP_SHARED, fd, 0)), 100));
	MUST(syscall(SYS_copy_file_range, log, NULL, fd, NULL, 3L, 0));
	MUST(sendfile(fd, log, NULL, 2));
	MUST(fcntl(fd, F_SETFL, O_NONBLOCK));
	MUST(write(fd, "here", 4));
	MUST(fcntl(fd, F_SETFL, O_APPEND));
	MUST(write(fd, "at the end", 10));
	MUST(dup2(fd, log));
	MUST(write(log, "through the copy", 16));
	MUST(close(log));
	MUST(close(fd));
}

static void waits(void)
{
	int ends[2];
	struct epoll_event event = {EPOLLIN, {.u64 = 7}};
	int counter = MUST(eventfd(1, 0));
	int poller = MUST(epoll_create1(0));
	fd_set readable;

	MUST(pipe(ends));
	MUST(write(ends[1], "ready", 5));

	struct pollfd polled[] = {{ends[0], POLLIN, 0}, {-1, POLLIN, 0}, {counter, POLLOUT, 0}};

	MUST(poll(polled, 3, -1));
	MUST(ppoll(polled, 2, NULL, NULL));
	FD_ZERO(&readable);
	FD_SET(ends[0], &readable);
	FD_SET(ends[1], &readable);
	MUST(select(ends[1] + 1, &readable, NULL, NULL, NULL));
	MUST(epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event));
	MUST(epoll_wait(poller, &event, 1, -1));
	MUST(close(ends[0]));
	MUST(close(ends[1]));
	MUST(close(poller));
	MUST(close(counter));
}

static void connection(void)
{
	const struct sockaddr_un address = {AF_UNIX, "socket"};
	struct sockaddr_un peer;
	socklen_t size = sizeof(peer);
	int value = 1;
	int pair[2];
	int listener = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
	int client = MUST(socket(AF_UNIX, SOCK_STREAM, 0));

	MUST(bind(listener, (const struct sockaddr *)&address, sizeof(address)));
	MUST(listen(listener, 1));
	MUST(connect(client, (const struct sockaddr *)&address, sizeof(address)));

	int server = MUST(accept(listener, (struct sockaddr *)&peer, &size));

	size = sizeof(value);
	MUST(setsockopt(server, SOL_SOCKET, SO_KEEPALIVE, &value, size));
	MUST(getsockopt(server, SOL_SOCKET, SO_TYPE, &value, &size));
	MUST(write(server, "hello", 5));
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	MUST(close(pair[0]) | close(pair[1]) | close(server) | close(client) | close(listener));
	MUST(unlink("socket"));
}

/* The name is one that the call overwrites. */
static void directories(void)
{
	static char name[64];
	int back = MUST(open(".", O_RDONLY));

	strcpy(name, "link");
	MUST(syscall(SYS_readlinkat, AT_FDCWD, name, name, sizeof(name)));
	MUST(chdir("link"));
	MUST(access("../data", R_OK));
	MUST(fchdir(back));
	MUST(close(back));
}

static void create_in(const char *directory)
{
	static const char *const names[] = {"first", "second", "second", "."};
	char path[4200];

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		snprintf(path, sizeof(path), "%s/%s", directory, names[i]);
		MUST(close(MUST(open(path, O_NOFOLLOW | (i < 2 ? O_CREAT : 0), 0600))));
	}
}

/* One absolute name is a directory's own, and then a link's, in both ways that this can come. */
static void replaced_directory(int round)
{
	char here[4096];
	char path[4110];

	if (!getcwd(here, sizeof(here)))
		err(1, "getcwd");
	snprintf(path, sizeof(path), "%s/place", here);
	MUST(mkdir("place", 0700));
	create_in(path);
	MUST(unlink("place/first"));
	MUST(unlink("place/second"));
	MUST(round % 2 ? rmdir("place") : rename("place", "moved"));
	MUST(symlink("target", "place"));
	create_in(path);
	MUST(unlink("place/first"));
	MUST(unlink("place/second"));
	MUST(unlink("place"));
}

/* The child moves an offset that its parent shares. */
static void child_writes(int round)
{
	int fd = MUST(open("shared", O_WRONLY | O_CREAT | O_TRUNC, 0600));
	/* NOLINTBEGIN(clang-analyzer-unix.Vfork): calls in a vfork child are what is tested */
	pid_t child = round % 20 ? fork() : vfork();

	if (child == 0) {
		for (int i = 0; i < ROUNDS; i++)
			MUST(write(fd, "child", 5));
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-unix.Vfork) */
	MUST(waitpid(child, NULL, 0));
	MUST(write(fd, "parent", 6));
	MUST(close(fd));
}

int main(void)
{
	int pair[2];

	MUST(mkdir("dir", 0700));
	MUST(mkdir("target", 0700));
	MUST(symlink("dir", "link"));
	MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	for (int round = 0; round < ROUNDS; round++) {
		transfers(round);
		locks();
		names();
		replaced_directory(round);
		messages(pair);
		controls();
		waits();
		connection();
		directories();
		if (round % 10 == 0)
			child_writes(round);
	}
	return 0;
}
