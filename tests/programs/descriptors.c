/*
 * Makes, shares, moves and closes fds. For each read and write of a file below
 * data/ it prints "FD PATH OFFSET BYTES", as /proc tells them: lseek would tell the tracer too.
 */
#define _FILE_OFFSET_BITS 64
#include <limits.h>
#include <linux/close_range.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "scenario.h"

enum { FIRST_FD = 20, FD_COUNT = 8, FILE_COUNT = 4, MAX_DEPTH = 3 };

static char bytes[64];
static int shared_fd;

/* The transfer that has just moved `size` bytes ended where the offset now is. */
static void witness(int fd, ssize_t size)
{
	char name[32];
	char path[PATH_MAX] = "";

	snprintf(name, sizeof(name), "/proc/thread-self/fd/%d", fd);
	CHECK(size >= 0 && readlink(name, path, sizeof(path) - 1) > 0);
	*strchrnul(path, ' ') = '\0'; /* " (deleted)" */
	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	SAY("%d %s %lld %zd\n", fd, path,
	    strtoll(proc_value(gettid(), name, "pos"), NULL, 10) - size, size);
}

static void put(int fd)
{
	witness(fd, write(fd, bytes, 5));
}

static void put_shared(void)
{
	put(shared_fd);
}

static void duplicates(void)
{
	int fd = create("data/a");
	int other = create("data/b");

	put(fd);
	put(dup(fd));
	put(fcntl(fd, F_DUPFD, 40));
	put(fcntl(fd, F_DUPFD_CLOEXEC, 40));
	put(other);
	put(dup2(fd, other));
	put(dup3(create("data/c"), fd, O_CLOEXEC));
	put(dup2(fd, fd));
	CHECK(dup2(99, other) < 0);
	put(other);
}

static void check_closed(int fd)
{
	CHECK(write(fd, bytes, 1) < 0 && errno == EBADF);
}

static void closes_on_exec(void)
{
	int fd = create("data/a");

	for (int copy = FIRST_FD; copy < FIRST_FD + 5; copy++)
		put(dup3(fd, copy, copy < FIRST_FD + 2 ? O_CLOEXEC : 0));
	CHECK(ioctl(FIRST_FD, FIONCLEX) == 0 && ioctl(FIRST_FD + 2, FIOCLEX) == 0);
	CHECK(fcntl(FIRST_FD + 3, F_SETFD, FD_CLOEXEC) == 0);
	CHECK(close_range(FIRST_FD + 4, ~0U, CLOSE_RANGE_CLOEXEC) == 0);
	put(FIRST_FD + 4);
	execl("/proc/self/exe", "descriptors", "after-exec", NULL);
	CHECK(false);
}

static void after_exec(void)
{
	put(FIRST_FD);
	for (int fd = FIRST_FD + 1; fd < FIRST_FD + 5; fd++)
		check_closed(fd);
}

static void *replace_after_unshare(void *unused)
{
	CHECK(unshare(CLONE_FILES | CLONE_FS) == 0 && chdir("data") == 0);
	put(shared_fd);
	put(dup2(create("b"), shared_fd));
	return unused;
}

static void *close_own_copy(void *unused)
{
	CHECK(close_range((unsigned)shared_fd, ~0U, CLOSE_RANGE_UNSHARE) == 0);
	check_closed(shared_fd);
	return unused;
}

static void tables(void)
{
	put(shared_fd = create("data/a"));
	pthread_join(start_thread(replace_after_unshare, NULL), NULL);
	put(shared_fd);
	pthread_join(start_thread(close_own_copy, NULL), NULL);
	put(shared_fd);

	long child = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);

	if (!child)
		_exit(dup2(create("data/c"), shared_fd) < 0);
	CHECK(status_of((pid_t)child) == 0);
	put(shared_fd);
	CHECK(close_range((unsigned)shared_fd, ~0U, 0) == 0);
	check_closed(shared_fd);
}

static int pass_through_socket(int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	struct msghdr message = {.msg_iov = &(struct iovec){bytes, 1},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	int ends[2];

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
	CHECK(sendmsg(ends[0], &message, 0) == 1 && recvmsg(ends[1], &message, 0) == 1);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
	return fd;
}

static void passes(void)
{
	int fd = create("data/a");
	int other = create("data/b");

	put(fd);
	put(pass_through_socket(fd));
	put(fd);
	put(other);
	put((int)syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, getpid(), 0), other, 0));
	put(other);
}

static void other_movers(void)
{
	struct iovec piece = {bytes, 3};
	int from = create("data/a");
	int to = create("data/b");
	int ends[2];

	CHECK(ftruncate(from, 1000) == 0 && pipe(ends) == 0);
	CHECK(sendfile(to, from, NULL, 7) == 7 && sendfile(to, from, &(off_t){1}, 2) == 2);
	put(from);
	put(to);
	CHECK(copy_file_range(from, NULL, to, NULL, 11, 0) == 11);
	CHECK(splice(from, NULL, ends[1], NULL, 13, 0) == 13 &&
	      splice(ends[0], NULL, to, NULL, 6, 0) == 6);
	put(from);
	put(to);
	witness(from, preadv2(from, &piece, 1, -1, 0));
	witness(to, pwritev2(to, &piece, 1, -1, 0));
	witness(from, pwritev2(from, &piece, 1, -1, RWF_APPEND));
	CHECK(lseek(from, INT64_C(5) << 30, SEEK_SET) > 0);
	put(from);
}

/* Without -f the child's calls are not seen, but they move the offset. */
static void forks(void)
{
	put(shared_fd = create("data/a"));
	CHECK(status_of(start_child(put_shared)) == 0);
	put(shared_fd);
}

static void rename_in_child(void)
{
	CHECK(rename("data/e/b", "data/e/c") == 0);
}

static void renames(void)
{
	CHECK(mkdir("data/d", 0755) == 0 && symlink("data/d", "link") == 0);

	int fd = create("link/a");

	put(fd);
	CHECK(rename("link/a", "link/b") == 0);
	put(fd);
	CHECK(rename("data/d", "data/e/") == 0);
	put(fd);
	CHECK(status_of(start_child(rename_in_child)) == 0);
	put(fd);
	put(create("data/other"));
	CHECK(renameat2(AT_FDCWD, "data/other", AT_FDCWD, "data/e/c", RENAME_EXCHANGE) == 0);
	put(fd);
	CHECK(unlink("data/other") == 0);
	put(fd);
}

static void bad_pointers(void)
{
	size_t page = (size_t)getpagesize();
	char *map =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end = map + page;
	int fd = create("data/a");

	CHECK(map != MAP_FAILED && munmap(end, page) == 0);
	memcpy(end - 5, "edge", 5);
	mark(end - 5);
	witness(fd, write(fd, end - 5, 5));
	end[-1] = 'x';
	mark(end - 5);
	mark(end);
	mark(NULL);
	CHECK(syscall(SYS_writev, fd, end - 1, 2) < 0 && syscall(SYS_write, fd, end, 1) < 0);
	put(fd);
}

static void open_at_random(uint64_t *seed, int fd)
{
	static const int flags[] = {0, 0, O_APPEND, O_TRUNC};
	char path[16];

	snprintf(path, sizeof(path), "data/%u", random_below(seed, FILE_COUNT));

	int opened =
		open(path, O_RDWR | O_CREAT | flags[random_below(seed, COUNT_OF(flags))], 0644);

	CHECK(dup2(opened, fd) == fd && close(opened) == 0);
}

static void walk(uint64_t seed, unsigned steps, unsigned depth);

static void walk_in_child(uint64_t seed, unsigned depth)
{
	pid_t child = fork();

	if (!child) {
		walk(seed, 12, depth + 1);
		_exit(0);
	}
	CHECK(status_of(child) == 0);
}

static void step(uint64_t *seed, unsigned depth)
{
	int fd = FIRST_FD + (int)random_below(seed, FD_COUNT);
	int other = FIRST_FD + (int)random_below(seed, FD_COUNT);
	size_t size = 1 + random_below(seed, sizeof(bytes) - 1);
	struct iovec pieces[] = {{bytes, size / 2}, {bytes, size - size / 2}};

	switch (random_below(seed, 16)) {
	case 0:
		return open_at_random(seed, fd);
	case 1:
		return CHECK(dup2(other, fd) == fd);
	case 2:
		return depth < MAX_DEPTH ? walk_in_child(*seed + 1, depth) : (void)0;
	case 3:
	case 4: /* may fail, and then moves nothing */
		lseek(fd, (off_t)size - 20, (int)random_below(seed, 3));
		return;
	case 5:
		return CHECK(fcntl(fd, F_SETFL, size % 4 ? 0 : O_APPEND) == 0);
	case 6:
		sendfile(fd, other, NULL, size);
		return;
	case 7:
		return CHECK(ftruncate(fd, (off_t)size * 4) == 0);
	case 8:
		return witness(fd, readv(fd, pieces, 2));
	case 9:
		return witness(fd, writev(fd, pieces, 2));
	case 10:
	case 11:
	case 12:
		return witness(fd, read(fd, bytes, size));
	default:
		return witness(fd, write(fd, bytes, size));
	}
}

static void walk(uint64_t seed, unsigned steps, unsigned depth)
{
	while (steps--)
		step(&seed, depth);
}

/* random SEED STEPS */
static void random_walk(void)
{
	uint64_t seed = (uint64_t)number_argument(0);

	for (int fd = FIRST_FD; fd < FIRST_FD + FD_COUNT; fd++)
		open_at_random(&seed, fd);
	walk(seed, (unsigned)number_argument(1), 0);
}

/* Each record is the writer's id, so the file tells where every write went. */
static void *write_records(void *unused)
{
	int32_t tid = gettid();

	for (int i = 0; i < 300; i++)
		CHECK(write(shared_fd, &tid, sizeof(tid)) == sizeof(tid));
	return unused;
}

static void race(void)
{
	shared_fd = create("data/a");

	pthread_t thread = start_thread(write_records, NULL);

	write_records(NULL);
	pthread_join(thread, NULL);
	write_records(NULL);
}

/* Threads get each other's fd numbers. Each writes as many bytes as its file's name says. */
static void *reopen(void *path)
{
	for (int i = 0; i < 200; i++) {
		int fd = create(path);

		CHECK(write(fd, bytes, (size_t)(((char *)path)[5] - '0')) > 0 && close(fd) == 0);
	}
	return NULL;
}

static void churn(void)
{
	pthread_t threads[] = {start_thread(reopen, "data/1"), start_thread(reopen, "data/2")};

	reopen("data/3");
	for (size_t i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"duplicates", duplicates},
		{"closes-on-exec", closes_on_exec},
		{"after-exec", after_exec},
		{"tables", tables},
		{"passes", passes},
		{"other-movers", other_movers},
		{"forks", forks},
		{"renames", renames},
		{"bad-pointers", bad_pointers},
		{"random", random_walk},
		{"race", race},
		{"churn", churn},
	};

	(void)argc;
	mkdir("data", 0755);
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
