/* Calls with structs behind their pointers, with new flags, and with malformed arguments. */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CLOSED = 99 };

static void flags(void)
{
	uint64_t clone_args[8] = {[4] = UINT64_C(1) << 32 | SIGCHLD};
	uint64_t status[32];

	syscall(SYS_name_to_handle_at, CLOSED, "x", NULL, NULL, 0x200);
	syscall(SYS_unlinkat, CLOSED, "x", 0x200);
	syscall(SYS_fchownat, CLOSED, "x", 0, 0, 0x200);
	syscall(SYS_execveat, CLOSED, "x", NULL, NULL, 0x10000);
	syscall(SYS_pwritev2, CLOSED, NULL, 0L, 0L, 0L, 0x100);
	syscall(SYS_fanotify_mark, CLOSED, 0x111, 0L, -1, NULL);
	syscall(SYS_io_uring_register, CLOSED, 0x80000000 | 26, NULL, 0);
	syscall(SYS_clone3, clone_args, sizeof(clone_args));
	syscall(SYS_statx, AT_FDCWD, "/proc/version", 0, 0x200, status);
	syscall(SYS_ioctl, CLOSED, 0xc0107a55, 8L);
	syscall(SYS_ioctl, CLOSED, 0x1277, (uint64_t[]){512, 1024});
	syscall(SYS_ioctl, CLOSED, TIOCMBIS, &(int){TIOCM_DTR | TIOCM_RTS});
}

static void malformed(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *end =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct cmsghdr control[2] = {
		{.cmsg_len = 4, .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
	struct sockaddr_storage address;
	int pair[2];

	end += page;
	munmap(end, page);
	socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);

	memset(&address, 'Z', sizeof(address));
	memset(&address, 'a', 110);
	address.ss_family = AF_UNIX;
	syscall(SYS_connect, CLOSED, &address, 120);
	sendmsg(pair[0],
		&(struct msghdr){.msg_control = control, .msg_controllen = sizeof(control)}, 0);

	struct iovec *iovec = (struct iovec *)end - 1;

	*iovec = (struct iovec){"ab", 2};
	syscall(SYS_writev, pair[0], iovec, 2);
	syscall(SYS_sendmsg, pair[0], &(struct msghdr){.msg_iov = iovec, .msg_iovlen = 2}, 0);
	((struct pollfd *)end)[-1] = (struct pollfd){CLOSED, POLLIN, 0};
	syscall(SYS_ppoll, (struct pollfd *)end - 1, 2, NULL, NULL, 0L);
	((const char **)end)[-1] = "first";
	syscall(SYS_execve, "/", (char **)end - 1, NULL);
}

static void processes(void)
{
	struct timespec now = {0};
	struct rusage usage;
	siginfo_t info;
	sigset_t mask;

	if (!fork())
		_exit(3);
	wait4(-1, NULL, 0, &usage);
	printf("ru_minflt=%ld,\n", usage.ru_minflt);
	fflush(stdout);
	if (!fork())
		_exit(4);
	waitid(P_ALL, 0, &info, WEXITED);

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	pselect(0, NULL, NULL, NULL, &now, &mask);
	sigqueue(getpid(), SIGUSR1, (union sigval){.sival_ptr = (void *)7});
	sigtimedwait(&mask, &info, &now);
}

static void requests(void)
{
	struct iocb request = {.aio_data = 7,
			       .aio_lio_opcode = IOCB_CMD_PREAD,
			       .aio_fildes = CLOSED,
			       .aio_buf = 0x1000,
			       .aio_nbytes = 5,
			       .aio_offset = 9};

	syscall(SYS_io_submit, 0L, 2L, (struct iocb *[]){&request, NULL});
}

static void control_messages(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	struct cmsghdr control[8];
	struct msghdr message = {.msg_control = control, .msg_controllen = sizeof(control)};
	struct timeval time;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	setsockopt(fd, SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int));
	setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int));
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) < 0)
		_exit(1);
	if (sendto(fd, "", 0, 0, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    recvmsg(fd, &message, 0) < 0)
		_exit(1);
	memcpy(&time, CMSG_DATA(control), sizeof(time));
	printf("cmsg_type=SO_TIMESTAMP_OLD, cmsg_data={tv_sec=%ld, tv_usec=%ld}\n", time.tv_sec,
	       time.tv_usec);
}

/* Prints the parts of its lines that differ from run to run. */
int main(void)
{
	flags();
	malformed();
	processes();
	requests();
	control_messages();
	return 0;
}
