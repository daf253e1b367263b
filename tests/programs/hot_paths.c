/*
 * Files change their names and their fds while the same few calls stay hot. Before each call
 * that matters, it prints its thread's name and the path that the kernel has for the fd.
 */
#include <limits.h>
#include <linux/io_uring.h>
#include <sys/stat.h>

#include "scenario.h"

enum { ROUNDS = 25 };
/* The recorder remembers only a file that has been left alone for some time. */
enum { SETTLING_MICROSECONDS = 100000 };

static char here[PATH_MAX / 2];

static void tell_path(int fd)
{
	char link[32];
	char path[PATH_MAX];
	char name[16];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);

	ssize_t size = readlink(link, path, sizeof(path));

	CHECK(size > 0 && prctl(PR_GET_NAME, name) == 0);
	SAY("%s %.*s\n", name, (int)size, path);
}

static void sync_fd(int fd)
{
	tell_path(fd);
	CHECK(sync_file_range(fd, 0, 1, 0) == 0);
}

static void sync_and_close(int fd)
{
	sync_fd(fd);
	CHECK(close(fd) == 0);
}

static void sync_under_many_names(void)
{
	CHECK(mkdir("dir", 0755) == 0);
	sync_and_close(create("dir/other"));

	int fd = create("dir/first");

	sync_fd(fd);
	CHECK(rename("dir/first", "dir/second") == 0);
	sync_fd(fd);
	CHECK(rename("dir", "moved") == 0 && symlink("moved", "dir") == 0);
	sync_fd(fd);
	CHECK(link("moved/second", "hard") == 0 && close(fd) == 0);
	CHECK(open("hard", O_WRONLY) == fd);
	sync_fd(fd);
	CHECK(unlink("moved/second") == 0 && unlink("hard") == 0);
	sync_fd(fd);

	int other = open("dir/other", O_RDONLY);

	CHECK(dup2(other, fd) == fd && close(other) == 0);
	sync_and_close(fd);
	sync_and_close(open("moved", O_RDONLY));
	CHECK(unlink("dir") == 0 && unlink("moved/other") == 0 && rmdir("moved") == 0);
}

/* As pthread_setname_np does for another thread. */
static void rename_thread(int number)
{
	int fd = open("/proc/thread-self/comm", O_WRONLY);

	CHECK(dprintf(fd, "round-%d", number) > 0 && close(fd) == 0);
}

static void syncs(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		rename_thread(i);
		sync_under_many_names();
	}

	int fd = create("odd (deleted)");

	sync_fd(fd);
	CHECK(link("odd (deleted)", "kept") == 0 && unlink("odd (deleted)") == 0);
	sync_and_close(fd);
}

static void syncs_around_ring(void)
{
	struct io_uring_params params = {0};
	int fd = create("before");

	sync_fd(fd);
	CHECK(close(fd) == 0 && create("unseen") == fd);
	CHECK(syscall(SYS_io_uring_setup, 1, &params) >= 0);
	sync_and_close(fd);
	syncs();
}

/* Twice, since the second open may rely on what the first has found. */
static void open_twice(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", here, name);
	for (int i = 0; i < 2; i++)
		sync_and_close(open(path, O_RDONLY));
}

static void point(const char *name, const char *target)
{
	CHECK(symlink(target, "new") == 0 && rename("new", name) == 0);
}

static void open_through_changing_links(void)
{
	point("current", "a");
	open_twice("current/page");
	point("current", "b");
	open_twice("current/page");
	open_twice(".//b/./page");
	CHECK(rename("b/page", "b/old") == 0 && symlink("old", "b/page") == 0);
	open_twice(".//b/./page");
	CHECK(link("b/old", "b/twin") == 0);
	open_twice("b/page");
	point("b/page", "twin");
	CHECK(unlink("b/old") == 0);
	open_twice("b/page");
	CHECK(rename("b/twin", "b/page") == 0);
	open_twice("a/page");
	CHECK(rename("a", "c") == 0 && symlink("c", "a") == 0);
	open_twice("a/page");
	CHECK(unlink("a") == 0 && rename("c", "a") == 0);
}

static void opens(void)
{
	CHECK(getcwd(here, sizeof(here)) && mkdir("a", 0755) == 0 && mkdir("b", 0755) == 0);
	CHECK(close(create("a/page")) == 0 && close(create("b/page")) == 0);
	for (int i = 0; i < ROUNDS; i++)
		open_through_changing_links();
	open_twice("a/page");
	usleep(SETTLING_MICROSECONDS);
	open_twice("a/page");
	CHECK(rename("a/page", "a/last") == 0 && symlink("last", "a/page") == 0);
	open_twice("a/page");
}

/* At each byte from the FIFO "ask", moves the directory that "current" leads to, and answers. */
static void mover(void)
{
	int asked = open("ask", O_RDONLY);
	int answer = open("answer", O_WRONLY);
	char from[16] = "0";
	char to[16];
	char byte;

	for (int i = 1; read(asked, &byte, 1) == 1; i++) {
		snprintf(to, sizeof(to), "%d", i);
		CHECK(rename(from, to) == 0);
		point("current", to);
		memcpy(from, to, sizeof(from));
		CHECK(write(answer, &byte, 1) == 1);
	}
}

static void opens_beside_mover(void)
{
	int ask = open("ask", O_WRONLY);
	int answer = open("answer", O_RDONLY);
	char byte = 0;

	CHECK(getcwd(here, sizeof(here)) && mkdir("0", 0755) == 0 && close(create("0/page")) == 0);
	point("current", "0");
	open_twice("current/page");
	usleep(SETTLING_MICROSECONDS);
	for (int i = 0; i < 8 * ROUNDS; i++) {
		open_twice("current/page");
		CHECK(write(ask, &byte, 1) == 1 && read(answer, &byte, 1) == 1);
	}
}

static void rest_between_syncs(void)
{
	int fds[20 * ROUNDS];

	for (size_t i = 0; i < COUNT_OF(fds); i++)
		sync_fd(fds[i] = create("file"));
	/* The tracer trusts a name for 250 ms. */
	usleep(300000);
	for (size_t i = 0; i < COUNT_OF(fds); i++)
		sync_fd(fds[i]);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"syncs", syncs}, {"ring", syncs_around_ring},	 {"opens", opens},
		{"mover", mover}, {"moved", opens_beside_mover}, {"rests", rest_between_syncs}};

	(void)argc;
	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
