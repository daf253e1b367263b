/*
 * habits NAME bad|good: one I/O habit, named as its finding, or its well-behaved twin. Each
 * makes its calls from the function of that name.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) must((long)(call), #call)

static long must(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

enum { ROUNDS = 400, PAGE = 4096, BLOCK = 65536 };

static char block[BLOCK];

/* In a sanitized build: the leak check uses ptrace, which a traced process cannot. */
int __lsan_is_turned_off(void)
{
	return 1;
}

static int create(const char *path, off_t size)
{
	int fd = (int)MUST(open(path, O_RDWR | O_CREAT | O_TRUNC, 0644));

	MUST(ftruncate(fd, size));
	return fd;
}

static void small_reads(bool bad)
{
	int fd = create("data", ROUNDS);

	while (MUST(read(fd, block, bad ? 1 : BLOCK)))
		;
}

static void small_writes(bool bad)
{
	int fd = create("data", 0);

	for (int i = 0; i < (bad ? ROUNDS : 1); i++)
		MUST(write(fd, block, bad ? 1 : ROUNDS)); /* the small write */
}

/* Writes and reads many files as a large piece and a small rest, as tar does. */
static void tails(bool bad __attribute__((unused)))
{
	char name[32];

	for (int i = 0; i < 300; i++) {
		snprintf(name, sizeof(name), "name%d", i);

		int fd = create(name, 0);

		MUST(write(fd, block, PAGE));
		MUST(write(fd, block, 100));
		MUST(pread(fd, block, PAGE, 0));
		MUST(pread(fd, block, 100, PAGE));
		close(fd);
	}
}

static void reread(bool bad)
{
	int fd = create("data", 40L * BLOCK);

	for (off_t i = 0; i < 40; i++)
		MUST(pread(fd, block, BLOCK, (bad ? i % 4 : i) * BLOCK));
}

static void reopen(bool bad)
{
	int fd = create("data", 0);

	for (int i = 0; bad && i < ROUNDS; i++) {
		close(fd);
		fd = (int)MUST(open("data", O_RDONLY));
	}
}

/* The twin asks as often, but about a file that it has changed. */
static void repeated_stat(bool bad)
{
	int fd = create("data", 0);
	struct stat status;

	for (int i = 0; i < ROUNDS; i++) {
		if (!bad)
			MUST(write(fd, block, PAGE));
		MUST(stat("data", &status));
	}
}

/* The twin looks only to see that a name is free. */
static void failed_lookups(bool bad)
{
	char name[32];

	for (int i = 0; i < ROUNDS; i++) {
		snprintf(name, sizeof(name), "name%d", i);
		if (access(name, F_OK) < 0 && !bad)
			close(create(name, 0));
	}
}

static void sync_storm(bool bad)
{
	int fd = create("data", 0);

	for (int i = 1; i <= 80; i++) {
		MUST(write(fd, block, PAGE) < 0 ? -1 : bad || i == 80 ? fsync(fd) : 0);
	}
}

/* Keeps many files open and comes back to some, then syncs them all in one pass. */
static void cache(bool bad __attribute__((unused)))
{
	char name[32];
	int fds[100];

	for (int i = 0; i < 100; i++) {
		snprintf(name, sizeof(name), "name%d", i);
		fds[i] = create(name, 0);
		MUST(write(fds[i / 3], block, PAGE));
	}
	for (int i = 0; i < 40; i++)
		MUST(fdatasync(fds[i]));
}

static void fd_leak(bool bad)
{
	char name[32];

	for (int i = 0; i < 100; i++) {
		snprintf(name, sizeof(name), "name%d", i);

		int fd = (int)MUST(open(name, O_RDWR | O_CREAT, 0644));

		MUST(write(fd, block, PAGE));
		if (!bad)
			close(fd);
	}
}

static void random_access(bool bad)
{
	int fd = create("data", (off_t)ROUNDS * PAGE);

	for (off_t i = 0; i < ROUNDS; i++)
		MUST(pread(fd, block, PAGE, (bad ? i * 151 % ROUNDS : i) * PAGE));
}

/* The twin drains the pipe until EAGAIN, as an event loop does. */
static void busy_poll(bool bad)
{
	int ends[2];

	MUST(pipe2(ends, O_NONBLOCK));
	for (int i = 0; i < 2 * ROUNDS; i++) {
		if (!bad)
			MUST(write(ends[1], block, PAGE));
		while (read(ends[0], block, PAGE) > 0)
			;
	}
}

/* Loads many files as PHP does: it examines each twice, and reads twice at its end. */
static void whole_files(bool bad __attribute__((unused)))
{
	char name[32];
	struct stat status;

	for (int i = 0; i < ROUNDS; i++) {
		snprintf(name, sizeof(name), "name%d", i);

		int fd = create(name, i % 2);

		MUST(fstat(fd, &status));
		MUST(fstat(fd, &status));
		for (int j = 0; j < 3; j++)
			MUST(read(fd, block, PAGE));
		close(fd);
	}
}

/* Asks whether each of many files is a directory by opening it as one, as rsync does. */
static void type_probes(bool bad __attribute__((unused)))
{
	char name[32];

	for (int i = 0; i < ROUNDS; i++) {
		snprintf(name, sizeof(name), "name%d", i);
		if (open(name, O_RDONLY | O_DIRECTORY) >= 0)
			errx(1, "%s is a directory", name);
	}
}

/* Looks for each name in four directories. */
static void search_path(bool bad __attribute__((unused)))
{
	char name[32];

	for (int i = 0; i < ROUNDS; i++) {
		snprintf(name, sizeof(name), "dir%d/name%d", i % 4, i / 4);
		if (access(name, F_OK) == 0)
			errx(1, "%s exists", name);
	}
}

/* Like a database, it writes a table as often as its log, but syncs only the log.
 * First it fills a large file for later use. */
static void mixed_syncs(bool bad __attribute__((unused)))
{
	int log = create("log", 0), table = create("table", 0);
	int segment = create("segment", 0);

	for (int i = 0; i < 20; i++)
		MUST(write(segment, block, BLOCK));
	MUST(fsync(segment));
	for (int i = 0; i < 140; i++) {
		int (*volatile sync_file)(int) = i < 100 ? fdatasync : fsync;

		MUST(write(table, block, PAGE));
		MUST(write(log, block, PAGE));
		MUST(sync_file(log));
	}
}

/* Writes small records at once, and syncs them now and then. */
static void records(bool bad __attribute__((unused)))
{
	int fd = create("data", 0);

	for (int i = 1; i <= ROUNDS; i++) {
		MUST(write(fd, block, 20));
		if (i % 100 == 0)
			MUST(fdatasync(fd));
	}
}

static bool lock_is_awaited(ino_t inode)
{
	FILE *locks = fopen("/proc/locks", "r");
	char line[256], wanted[32];
	bool found = false;

	if (!locks)
		err(1, "/proc/locks");
	snprintf(wanted, sizeof(wanted), ":%lu ", (unsigned long)inode);
	while (fgets(line, sizeof(line), locks))
		found |= strstr(line, "->") && strstr(line, wanted);
	fclose(locks);
	return found;
}

static void lock_wait(bool bad)
{
	int fd = create("data", 0);
	struct stat status;

	MUST(fstat(fd, &status));
	/* On a busy machine, any call that may block can look like a wait. */
	MUST(flock(fd, (bad ? LOCK_EX : LOCK_SH) | LOCK_NB));
	if (!MUST(fork())) {
		MUST(flock((int)MUST(open("data", O_RDONLY)), LOCK_SH | (bad ? 0 : LOCK_NB)));
		_exit(0);
	}
	while (bad && !lock_is_awaited(status.st_ino))
		usleep(50000);
	usleep(bad ? 100000 : 0);
	MUST(flock(fd, LOCK_UN));
	MUST(wait(NULL));
}

/* An open waits for the holder of a lease. The twin waits as long, but on a pipe. */
static void slow_call(bool bad)
{
	int fd = create("data", 0), ends[2], number;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	MUST(sigprocmask(SIG_BLOCK, &signals, NULL));
	MUST(pipe(ends));
	MUST(fcntl(fd, F_SETLEASE, F_WRLCK));
	if (!MUST(fork())) {
		MUST(bad ? open("data", O_RDONLY) : read(ends[0], block, 1));
		_exit(0);
	}
	if (bad)
		sigwait(&signals, &number);
	usleep(200000);
	MUST(fcntl(fd, F_SETLEASE, F_UNLCK));
	MUST(write(ends[1], block, 1));
	MUST(wait(NULL));
}

/* Prints the kernel's own count of the bytes that the process has moved. */
static void idle(bool bad __attribute__((unused)))
{
	long size = MUST(read((int)MUST(open("/proc/self/io", O_RDONLY)), block, BLOCK));

	MUST(write(STDOUT_FILENO, block, (size_t)size));
}

/* The same, after moving bytes in every way. */
static void account(bool bad)
{
	int from = create("from", 0), to = create("to", 0);
	struct iovec parts[] = {{block, 100}, {block, 5000}};
	off_t offset = 0;

	MUST(write(from, block, BLOCK));
	MUST(pwrite(from, block, 333, 70000));
	MUST(writev(from, parts, 2));
	MUST(pread(from, block, BLOCK, 30000));
	MUST(preadv(from, parts, 2, 7));
	MUST(sendfile(to, from, &offset, 12345));
	MUST(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, create("mapped", PAGE), 0));
	idle(bad);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(bool bad);
	} habits[] = {
		{"small-reads", small_reads},
		{"small-writes", small_writes},
		{"reread", reread},
		{"reopen", reopen},
		{"repeated-stat", repeated_stat},
		{"failed-lookups", failed_lookups},
		{"sync-storm", sync_storm},
		{"fd-leak", fd_leak},
		{"random-access", random_access},
		{"busy-poll", busy_poll},
		{"lock-wait", lock_wait},
		{"slow-call", slow_call},
		{"cache", cache},
		{"tails", tails},
		{"whole-files", whole_files},
		{"type-probes", type_probes},
		{"search-path", search_path},
		{"mixed-syncs", mixed_syncs},
		{"records", records},
		{"idle", idle},
		{"account", account},
	};

	for (size_t i = 0; argc == 3 && i < sizeof(habits) / sizeof(habits[0]); i++) {
		if (strcmp(argv[1], habits[i].name) == 0) {
			habits[i].run(strcmp(argv[2], "bad") == 0);
			return 0;
		}
	}
	errx(2, "usage: habits NAME bad|good");
}
