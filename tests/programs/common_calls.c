/* Makes the common I/O calls, good and bad, the same way each time. Run it in an empty directory.
 */
#define _FILE_OFFSET_BITS 64

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

/* The trace is the result. */
#pragma GCC diagnostic ignored "-Wunused-result"
/* NOLINTBEGIN(bugprone-unused-return-value) */

#define BEYOND_4_GIB 0x123456789LL
#define UNMAPPED 0x1000L

static char buffer[4096];
static struct iovec out[] = {{"ab", 2}, {"", 0}, {"0123456789012345678901234567890123456789", 40}};
static struct iovec in[] = {{buffer, 3}, {buffer + 3, 100}, {buffer + 200, 5}};

static void transfers(void)
{
	int fd = open("data", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0640);
	int copy = creat("copy", 0600);
	off_t from = 1;
	off_t to = BEYOND_4_GIB;

	write(fd, "a\t\n\"\\\0001\377\0338<>", 12);
	write(fd, "01234567890123456789012345678901", 32);
	write(fd, "012345678901234567890123456789012", 33);
	write(fd, "", 0);
	writev(fd, out, 3);
	lseek(fd, -50, SEEK_END);
	readv(fd, in, 3);
	read(fd, buffer, 10);
	pread(fd, buffer, 100, 2);
	pwrite(fd, "far", 3, BEYOND_4_GIB);
	preadv(fd, in, 3, BEYOND_4_GIB);
	pwritev2(fd, out, 1, -1, RWF_DSYNC);
	lseek(fd, BEYOND_4_GIB, SEEK_SET);
	sendfile(copy, fd, &from, 5);
	copy_file_range(fd, &from, copy, &to, 4, 0);
	fallocate(fd, FALLOC_FL_KEEP_SIZE, BEYOND_4_GIB, 10);
	posix_fadvise(fd, BEYOND_4_GIB, 20, POSIX_FADV_DONTNEED);
	readahead(fd, BEYOND_4_GIB, 30);
	sync_file_range(fd, 0, BEYOND_4_GIB, SYNC_FILE_RANGE_WRITE);
	ftruncate(fd, BEYOND_4_GIB);
	msync(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0x100001000LL), 4096, MS_ASYNC);
	truncate("data", 7);
	fsync(fd);
	fdatasync(fd);
	dup3(dup2(dup(fd), 20), 21, O_CLOEXEC);
	unlink("copy");
	close(copy);
	close_range(3, ~0U, 0);
}

static void names(void)
{
	struct timespec times[] = {{0, UTIME_OMIT}, {1700000000, 5}};
	struct open_how how = {.flags = O_RDONLY, .resolve = RESOLVE_BENEATH};
	struct stat status;
	struct statx extended;

	mkdir("d <\303\251>\n", 0755);

	int dir = open("d <\303\251>\n", O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

	mkdirat(dir, "sub", 0);
	mknodat(dir, "fifo", S_IFIFO | 0600, 0);
	symlinkat("a target that is longer than thirty-two bytes", dir, "link");
	readlinkat(dir, "link", buffer, sizeof(buffer));
	linkat(AT_FDCWD, "data", dir, "hard", AT_SYMLINK_FOLLOW);
	renameat2(dir, "hard", dir, "moved", RENAME_NOREPLACE);
	close((int)syscall(SYS_openat2, dir, "moved", &how, sizeof(how)));
	fchmodat(dir, "moved", 04755, 0);
	fchownat(dir, "moved", -1, -1, AT_SYMLINK_NOFOLLOW);
	utimensat(dir, "moved", times, 0);
	fstatat(dir, "link", &status, AT_SYMLINK_NOFOLLOW);
	stat("data", &status);
	stat("/dev/null", &status);
	stat("missing", &status);
	statx(dir, "moved", AT_STATX_DONT_SYNC, STATX_SIZE | STATX_MTIME, &extended);
	access("data", R_OK | W_OK);
	faccessat(dir, "none", F_OK, AT_EACCESS);
	setxattr("data", "user.key", "value", 5, XATTR_CREATE);
	getxattr("data", "user.key", buffer, 64);
	listxattr("data", NULL, 0);
	listxattr("data", buffer, 0);
	removexattr("data", "user.key");
	syscall(SYS_getdents64, dir, buffer, sizeof(buffer));
	syscall(SYS_getdents64, dir, buffer, sizeof(buffer));
	unlinkat(dir, "sub", AT_REMOVEDIR);
	fchdir(dir);
	getcwd(buffer, sizeof(buffer));
	chdir("..");
	close(dir);
}

static void controls(void)
{
	struct flock lock = {.l_type = F_WRLCK, .l_start = BEYOND_4_GIB, .l_len = 2};
	struct winsize size = {.ws_row = 24, .ws_col = 80};
	struct termios modes;
	int fd = open("data", O_RDWR | O_APPEND | O_SYNC);
	int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
	int count = 1;

	fcntl(fd, F_GETFD);
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	fcntl(fd, F_GETFD);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	fcntl(fd, F_GETFL);
	fcntl(fd, F_DUPFD_CLOEXEC, 10);
	fcntl(fd, F_SETLK, &lock);
	fcntl(fd, F_OFD_GETLK, &(struct flock){.l_type = F_RDLCK});
	flock(fd, LOCK_EX | LOCK_NB);
	ioctl(fd, FIONBIO, &count);
	ioctl(fd, FIONREAD, &count);
	ioctl(fd, FIOCLEX);
	tcgetattr(fd, &modes);
	tcgetattr(terminal, &modes);
	ioctl(terminal, TIOCSWINSZ, &size);
	fcntl(memfd_create("memory", MFD_CLOEXEC), F_GET_SEALS);
	close_range(3, ~0U, 0);
}

static void messages(void)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	struct msghdr message = {.msg_iov = out,
				 .msg_iovlen = 3,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	struct mmsghdr sent[] = {{.msg_hdr = {.msg_iov = out, .msg_iovlen = 1}},
				 {.msg_hdr = {.msg_iov = out + 2, .msg_iovlen = 1}}};
	struct mmsghdr received[] = {{.msg_hdr = {.msg_iov = in, .msg_iovlen = 1}},
				     {.msg_hdr = {.msg_iov = in + 1, .msg_iovlen = 1}},
				     {.msg_hdr = {.msg_iov = in + 2, .msg_iovlen = 1}}};
	int fd = open("data", O_RDONLY);
	int pair[2];

	socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, pair);
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	sendmsg(pair[0], &message, MSG_NOSIGNAL);
	message.msg_iov = in;
	recvmsg(pair[1], &message, MSG_CMSG_CLOEXEC);
	recvmsg(pair[1], &message, 0);
	sendmmsg(pair[0], sent, 2, 0);
	recvmmsg(pair[1], received, 3, 0, NULL);
	send(pair[0], "hello", 5, 0);
	recv(pair[1], buffer, 3, MSG_TRUNC);
	close_range(3, ~0U, 0);
}

static void sockets(void)
{
	struct sockaddr_un local = {.sun_family = AF_UNIX, .sun_path = "socket"};
	struct sockaddr_in inet = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	struct sockaddr_in6 inet6 = {AF_INET6, .sin6_port = htons(81),
				     .sin6_addr = in6addr_loopback};
	struct sockaddr_storage peer;
	socklen_t size = sizeof(peer);
	int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int client = socket(AF_UNIX, SOCK_STREAM, 0);
	int tcp = socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
	int value = 1;

	bind(server, (struct sockaddr *)&local, sizeof(local));
	listen(server, 5);
	connect(client, (struct sockaddr *)&local, sizeof(local));
	accept4(server, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK);
	size = sizeof(peer);
	getpeername(client, (struct sockaddr *)&peer, &size);
	shutdown(client, SHUT_WR);
	setsockopt(tcp, SOL_TCP, TCP_NODELAY, &value, sizeof(value));
	setsockopt(tcp, SOL_SOCKET, SO_LINGER, &(struct linger){1, 2}, sizeof(struct linger));
	size = sizeof(value);
	getsockopt(tcp, SOL_SOCKET, SO_TYPE, &value, &size);
	bind(tcp, (struct sockaddr *)&inet, sizeof(inet));
	/* These fail, having no socket: only the address matters. */
	bind(-1, (struct sockaddr *)&inet6, sizeof(inet6));
	local.sun_path[0] = '\0';
	sendto(-1, "x", 1, MSG_DONTWAIT, (struct sockaddr *)&local, 8);
	close_range(3, ~0U, 0);
}

static void waits(void)
{
	struct epoll_event event = {EPOLLIN | EPOLLET, {.u64 = BEYOND_4_GIB}};
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	sigset_t signals;
	fd_set set;
	int ends[2];

	pipe2(ends, O_NONBLOCK);

	struct pollfd polled[] = {{ends[0], POLLIN | POLLPRI, 0}, {ends[1], POLLOUT, 0}};

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGINT);
	poll(polled, 1, 0);
	poll(polled, 2, -1);
	vmsplice(ends[1], out, 1, 0);
	ppoll(polled, 2, &(struct timespec){0, 0}, &signals);
	FD_ZERO(&set);
	FD_SET(ends[0], &set);
	FD_SET(ends[1], &set);
	syscall(SYS_pselect6, ends[1] + 1, &set, NULL, NULL, NULL, NULL);
	epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
	epoll_wait(epoll, &event, 1, 10);
	epoll_ctl(epoll, EPOLL_CTL_DEL, ends[0], NULL);
	splice(ends[0], NULL, open("/dev/null", O_WRONLY), NULL, 9, SPLICE_F_MOVE);
	eventfd(3, EFD_CLOEXEC | EFD_NONBLOCK);
	signalfd(-1, &signals, SFD_CLOEXEC);
	timerfd_settime(timerfd_create(CLOCK_MONOTONIC, 0), 0,
			&(struct itimerspec){{1, 2}, {30, 4}}, NULL);
	inotify_add_watch(inotify_init1(IN_CLOEXEC), "data", IN_MODIFY | IN_ATTRIB);
	close_range(3, ~0U, 0);
}

static void bad_arguments(void)
{
	long page = sysconf(_SC_PAGESIZE);
	char *end =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = open("data", O_RDWR);

	end += page;
	munmap(end, page);
	memcpy(end - 5, "edge", 5);
	open(end - 5, O_RDONLY);
	end[-1] = '!';
	open(end - 5, O_RDONLY);
	syscall(SYS_openat, AT_FDCWD, NULL, O_RDONLY);
	syscall(SYS_read, fd, UNMAPPED, 5);
	syscall(SYS_write, fd, UNMAPPED, 5);
	syscall(SYS_writev, fd, UNMAPPED, 1);
	syscall(SYS_writev, fd, &(struct iovec){(void *)UNMAPPED, 5}, 1);
	syscall(SYS_sendmsg, fd, UNMAPPED, 0);
	syscall(SYS_lseek, fd, 0, 77);
	syscall(SYS_unlinkat, 99, "x", 0x40000000);
	close(-1);
	close(fd);
}

#ifdef __i386__
/* Calls that the C library no longer makes. */
static void old_calls(void)
{
	enum { SEND = 9 };
	long fd = syscall(SYS_open, "data", O_RDWR);

	syscall(SYS_lseek, fd, -2, SEEK_END);
	syscall(SYS_fstat, fd, buffer);
	syscall(SYS_fstat64, fd, buffer);
	syscall(SYS_lstat64, "/dev/null", buffer);
	syscall(SYS_fstatfs, fd, buffer);
	syscall(SYS_fchown, fd, 0xffff, 0xffff);
	syscall(SYS_utime, "data", (long[]){1, 1700000000});
	syscall(SYS_fcntl, fd, 6, (long[]){F_RDLCK, 1, 2, 0});
	syscall(SYS_mmap, (long[]){0, 10, PROT_READ, MAP_SHARED, fd, 4096});
	syscall(SYS_select, (long[]){0, 0, 0, 0, (long)(long[]){0, 1}});
	syscall(SYS_socketcall, SEND, (long[]){fd, (long)"abc", 3, MSG_MORE});
	syscall(SYS_getdents, open(".", O_RDONLY), buffer, sizeof(buffer));
	close_range(3, ~0U, 0);
}
#endif

int main(void)
{
	close_range(3, ~0U, 0);
	access("the calls begin", F_OK);
	transfers();
	names();
	controls();
	messages();
	sockets();
	waits();
	bad_arguments();
#ifdef __i386__
	old_calls();
#endif
	execve("missing", (char *[]){"one", "an argument of more than thirty-two bytes", NULL},
	       (char *[]){"A=1", NULL});
	/* Not through exit(): a leak checker cannot run under a tracer. */
	_exit(0);
}
/* NOLINTEND(bugprone-unused-return-value) */
