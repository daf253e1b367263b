/* Calls for which the recorder has to take more facts than their arguments. */
#include <arpa/inet.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "hot.h"

enum { ROUNDS = 100 };

static void touch_each(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		CHECK(write(fds[i], "x", 1) == 1);
}

/* The file that moves, the one that it replaces, and a namesake of each all stay open. */
static void replace(const char *from, const char *to)
{
	int fds[] = {create(from), create(to), create("other/new"), create("other/data")};

	touch_each(fds, COUNT_OF(fds));
	CHECK(rename(from, to) == 0);
	touch_each(fds, COUNT_OF(fds));
	CHECK(syscall(SYS_renameat2, AT_FDCWD, to, AT_FDCWD, from, RENAME_NOREPLACE) == 0);
	touch_each(fds, COUNT_OF(fds));
	CHECK(unlink(from) == 0);
	touch_each(fds, COUNT_OF(fds));
	for (size_t i = 0; i < COUNT_OF(fds); i++)
		CHECK(close(fds[i]) == 0);
}

/* A rename that stops puts the fd's directory in doubt, and a recorded one must not settle that. */
static void rename_in_moved_directory(void)
{
	int fd = create("dir/a");

	CHECK(rename("dir", "moved") == 0 && rename("moved/a", "moved/b") == 0);
	touch_each(&fd, 1);
	CHECK(link("moved/b", "other/b") == 0 && rename("other/b", "other/c") == 0);
	touch_each(&fd, 1);
	CHECK(rename("moved/b", "other/d") == 0 && rename("absent", "other/e") < 0);
	touch_each(&fd, 1);
}

static void renames(void)
{
	CHECK(mkdir("dir", 0755) == 0 && mkdir("other", 0755) == 0 && symlink("dir", "link") == 0);
	for (int i = 0; i < ROUNDS; i++) {
		replace("new", "data");
		replace("link/new", "link/data");
	}
	rename_in_moved_directory();
}

static void change_at_random(uint64_t *seed, int *fds, unsigned count)
{
	static const char *const directories[] = {"", "dir/", "link/", "other/", "dir/../"};
	const char *directory = directories[random_below(seed, COUNT_OF(directories))];
	int *fd = &fds[random_below(seed, count)];
	char from[32];
	char to[32];

	snprintf(from, sizeof(from), "%s%u", directory, random_below(seed, 3));
	if (!random_below(seed, 8))
		directory = directories[random_below(seed, COUNT_OF(directories))];
	snprintf(to, sizeof(to), "%s%u", directory, random_below(seed, 3));

	/* Any of these may fail. */
	unsigned choice = random_below(seed, 64);

	if (choice < 16) {
		close(*fd);
		*fd = open(from, O_RDWR | O_CREAT | O_APPEND, 0644);
	} else if (choice < 28) {
		rename(from, to);
	} else if (choice < 36) {
		unlink(from);
	} else if (choice == 36) {
		syscall(SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
	} else if (choice == 37) {
		syscall(SYS_symlinkat, "1", AT_FDCWD, to);
	} else if (choice == 38) {
		syscall(SYS_renameat2, AT_FDCWD, "dir", AT_FDCWD, "other", RENAME_EXCHANGE);
	} else {
		syscall(SYS_write, *fd, "x", 1);
	}
}

/* names SEED STEPS: a child takes its turn among the parent's open files now and then. */
static void random_names(void)
{
	uint64_t seed = (uint64_t)number_argument(0);
	int fds[] = {-1, -1, -1, -1, -1, -1};

	CHECK(mkdir("dir", 0755) == 0 && mkdir("other", 0755) == 0 && symlink("dir", "link") == 0);
	for (long step = 1; step <= number_argument(1); step++) {
		change_at_random(&seed, fds, COUNT_OF(fds));
		if (step % 500)
			continue;

		pid_t child = fork();

		for (int i = 0; !child && i < ROUNDS; i++)
			change_at_random(&seed, fds, COUNT_OF(fds));
		if (!child)
			_exit(0);
		CHECK(status_of(child) == 0);
	}
}

/* Replaces "kept", which was there before. */
static void overwrite(void)
{
	for (int i = 0; i < ROUNDS; i++)
		CHECK(close(create("new")) == 0 &&
		      rename("new", i < ROUNDS - 1 ? "made" : "kept") == 0);
}

static unsigned port_of(int fd)
{
	struct sockaddr_in address = {0};

	CHECK(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) == 0);
	return ntohs(address.sin_port);
}

/* Each end sends a byte, and is closed at once. Prints their ports, if they have any. */
static void converse(int listener, const struct sockaddr *address, socklen_t size, int flags)
{
	int client = socket(address->sa_family, SOCK_STREAM | flags, 0);

	CHECK(connect(client, address, size) == 0 || errno == EINPROGRESS);

	int ends[] = {client, accept(listener, NULL, NULL)};

	touch_each(ends, COUNT_OF(ends));
	if (address->sa_family == AF_INET)
		printf("%u %u\n%u %u\n", port_of(ends[0]), port_of(ends[1]), port_of(ends[1]),
		       port_of(ends[0]));
	CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}

static void serve(struct sockaddr *address, socklen_t size, int rounds)
{
	int listener = socket(address->sa_family, SOCK_STREAM, 0);

	CHECK(bind(listener, address, size) == 0 && listen(listener, 1) == 0);
	CHECK(getsockname(listener, address, &size) == 0);
	for (int i = 0; i < rounds; i++)
		converse(listener, address, size, i % 2 ? SOCK_NONBLOCK : 0);
}

static void sockets(void)
{
	struct sockaddr_in inet = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	struct sockaddr_un local = {AF_UNIX, "socket"};

	serve((struct sockaddr *)&inet, sizeof(inet), 2 * ROUNDS);
	serve((struct sockaddr *)&local, sizeof(local), 2);
}

/* Sends a byte with one control message, or none, and receives it with room for one. */
static int pass(const int ends[2], int type, const void *data, size_t size)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(struct ucred))];
	} control = {.header = {.cmsg_len = CMSG_LEN(size),
				.cmsg_level = SOL_SOCKET,
				.cmsg_type = type}};
	struct msghdr message = {.msg_iov = &(struct iovec){(char[]){'x'}, 1},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = size ? CMSG_SPACE(size) : 0};
	int fd;

	memcpy(CMSG_DATA(&control.header), data, size);
	CHECK(sendmsg(ends[0], &message, 0) == 1);
	message.msg_controllen = sizeof(control);
	CHECK(recvmsg(ends[1], &message, 0) == 1);
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static void messages(void)
{
	int file = create("passed");
	int ends[2];

	CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
	for (int i = 0; i < 4 * ROUNDS; i++) {
		pass(ends, 0, "", 0);
		pass(ends, SCM_CREDENTIALS, &(struct ucred){getpid(), getuid(), getgid()},
		     sizeof(struct ucred));
	}

	int received = pass(ends, SCM_RIGHTS, &file, sizeof(file));

	touch_each((int[]){file, received, file}, 3);
}

/* Names that are the file's path, and names that only look so. */
static void opens(void)
{
	char here[PATH_MAX / 2];
	char path[PATH_MAX];
	const char *names[] = {"file", "link", "hard",	 ".",	   "..",
			       "dir",  "dir/", "dir/up", "way/up", "dir/../file"};

	CHECK(getcwd(here, sizeof(here)) && mkdir("dir", 0755) == 0 && close(create("file")) == 0);
	CHECK(symlink("file", "link") == 0 && link("file", "hard") == 0);
	CHECK(symlink("dir", "way") == 0 && symlink("../file", "dir/up") == 0);
	for (size_t i = 0; i < 4 * ROUNDS; i++) {
		const char *name = names[i % COUNT_OF(names)];

		snprintf(path, sizeof(path), "%s/%s", here, name);
		CHECK(close(open(name, O_RDONLY)) == 0 && close(open(path, O_RDONLY)) == 0);
	}
	CHECK(mkdir("gone", 0755) == 0 && chdir("gone") == 0 && rmdir("../gone") == 0);
	CHECK(close(open(".", O_RDONLY)) == 0);
}

/* Between descriptions that have several fds, append, or are one and the same. */
static void copies(void)
{
	int from = create("from");
	int to = create("to");
	int twin = dup(to);
	int appender = open("from", O_RDWR | O_APPEND);

	CHECK(ftruncate(from, 1 << 20) == 0 && ftruncate(to, 1 << 20) == 0);
	for (int i = 0; i < ROUNDS; i++) {
		CHECK(sendfile(to, from, NULL, 3) == 3 && sendfile(twin, appender, NULL, 5) == 5);
		CHECK(sendfile(to, twin, NULL, 7) == 7 && sendfile(from, from, NULL, 11) == 11);
		CHECK(write(appender, "", 0) == 0);
		touch_each((int[]){from, to}, 2);
		/* Few file systems can. */
		if (ioctl(to, FICLONE, from) == 0)
			CHECK(lseek(to, 0, SEEK_CUR) > 0);
	}
}

static void ignore(int signal)
{
	(void)signal;
}

/* Gets hot, makes the file "reader" with its id, and reads "line" until SIGUSR1 interrupts that. */
static void interrupted(void)
{
	int line = open("line", O_RDWR);
	char byte;

	catch_signal(SIGUSR1, ignore, 0);
	for (int i = 0; i < ROUNDS; i++)
		CHECK(write(line, "x", 1) == 1 && read(line, &byte, 1) == 1);
	dprintf(create("reader"), "%d\n", getpid());
	CHECK(read(line, &byte, 1) < 0 && errno == EINTR);
}

/* words HOW: ends its standard error with one long write, whose buffer it then overwrites. */
static void words(void)
{
	static char text[3 * 4096];
	const char end[] = "\nthis line goes on for longer than the limit on strings: THE END\n";
	struct iovec pieces[] = {
		{text, 100}, {text + 100, sizeof(text) - 150}, {text + sizeof(text) - 50, 50}};
	bool is_vector = strcmp(arguments[0], "vector") == 0;

	for (int i = 0; i < ROUNDS; i++) {
		int fd = strcmp(arguments[0], "copy") == 0 ? dup(STDERR_FILENO) : STDERR_FILENO;

		memset(text, '-', sizeof(text));
		if (i == ROUNDS - 1)
			memcpy(text + sizeof(text) - (sizeof(end) - 1), end, sizeof(end) - 1);
		CHECK((is_vector ? writev(fd, pieces, COUNT_OF(pieces))
				 : write(fd, text, sizeof(text))) == sizeof(text));
	}
	memset(text, '?', sizeof(text));
	_exit(1);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"renames", renames},	 {"overwrite", overwrite}, {"sockets", sockets},
		{"copies", copies},	 {"words", words},	   {"interrupted", interrupted},
		{"names", random_names}, {"messages", messages},   {"opens", opens},
	};

	(void)argc;
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
