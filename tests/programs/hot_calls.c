/* Makes each kind of call that the recorder takes, often enough to get hot, the same way every run.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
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
		if (round % 10 == 0)
			child_writes(round);
	}
	return 0;
}
