/*
 * phases [threads|overlap] PHASE...: spends time in known ways, and prints its own account as JSON.
 * The file "data" must exist. With `threads` the phases run in a thread, beside an idle pool.
 * With `overlap` the first runs in a thread of its own, beside the others.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), exit(9)))

enum { PHASE_MS = 400, MS = 1000000, POOL = 50, PAGE = 4096 };
enum part { CPU, FILES, PEER, LOCK, IDLE, PARTS };

static int64_t spent[PARTS];
static int64_t queued; /* for a CPU, during the phases of file I/O */
static int port;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void compute(void)
{
	for (int64_t end = now() + (int64_t)PHASE_MS * MS; now() < end;)
		continue;
}

static void nap(void)
{
	usleep(PHASE_MS * 1000);
}

static int open_data(int cold, size_t *size)
{
	int fd = open("data", O_RDONLY);
	struct stat status;

	MUST(fd >= 0 && fstat(fd, &status) == 0);
	MUST(!cold || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
	*size = (size_t)status.st_size;
	return fd;
}

static void read_for_a_while(int cold)
{
	static char buffer[8 << 20];

	for (int64_t end = now() + (int64_t)PHASE_MS * MS; now() < end;) {
		size_t size;
		int fd = open_data(cold, &size);

		while (read(fd, buffer, sizeof(buffer)) > 0)
			continue;
		close(fd);
	}
}

static void read_cold(void)
{
	read_for_a_while(1);
}

static void read_warm(void)
{
	read_for_a_while(0);
}

static void read_mapped(void)
{
	for (int64_t end = now() + (int64_t)PHASE_MS * MS; now() < end;) {
		size_t size;
		int fd = open_data(1, &size);
		volatile char *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

		MUST(bytes != MAP_FAILED && madvise((void *)bytes, size, MADV_RANDOM) == 0);
		for (size_t at = 0; at < size && now() < end; at += PAGE)
			(void)bytes[at];
		munmap((void *)bytes, size);
		close(fd);
	}
}

/* Sends a request to a child that is slow to reply. */
static int ask_server(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	char byte;

	MUST(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0);
	MUST(getsockname(listener, (void *)&address, &size) == 0);
	port = ntohs(address.sin_port);
	if (fork() == 0) {
		int fd = accept(listener, NULL, NULL);

		MUST(read(fd, &byte, 1) == 1);
		nap();
		_exit(write(fd, "!", 1) != 1);
	}
	close(listener);
	MUST(connect(client, (void *)&address, size) == 0 && write(client, "?", 1) == 1);
	return client;
}

static void take_reply(int client)
{
	char byte;

	MUST(read(client, &byte, 1) == 1);
	close(client);
	wait(NULL);
}

static void wait_in_read(void)
{
	take_reply(ask_server());
}

/* As curl does, with timeouts that are shorter than the wait. */
static void wait_in_poll(void)
{
	struct pollfd fds[] = {{.fd = -1}, {.fd = ask_server(), .events = POLLIN}};

	while (poll(fds, 2, PHASE_MS / 3) == 0)
		continue;
	take_reply(fds[1].fd);
}

/* The reply comes between two polls, so the one that finds it does not wait. */
static void wait_between_polls(void)
{
	struct pollfd fd = {.fd = ask_server(), .events = POLLIN};
	siginfo_t ended;

	for (int i = 0; i < 100; i++)
		poll(&fd, 1, 0);
	poll(&fd, 1, PHASE_MS - 20);
	MUST(waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT) == 0 && poll(&fd, 1, PHASE_MS) == 1);
	take_reply(fd.fd);
}

static void wait_in_select(void)
{
	int client = ask_server();
	fd_set set;

	FD_ZERO(&set);
	FD_SET(client, &set);
	MUST(select(client + 1, &set, NULL, NULL, NULL) == 1);
	take_reply(client);
}

static void wait_in_epoll(void)
{
	int client = ask_server(), epoll = epoll_create1(0);
	struct epoll_event event = {.events = EPOLLIN, .data.ptr = &port};

	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, client, &event) == 0);
	MUST(epoll_wait(epoll, &event, 1, -1) == 1);
	take_reply(client);
	close(epoll);
}

static void time_out(void)
{
	poll(NULL, 0, PHASE_MS);
}

static void wait_for_lock(void)
{
	int held = open("lock", O_CREAT | O_RDWR, 0600), wanted = open("lock", O_RDWR);

	MUST(flock(held, LOCK_EX) == 0);
	if (fork() == 0) {
		nap();
		_exit(0);
	}
	close(held);
	MUST(flock(wanted, LOCK_EX) == 0);
	close(wanted);
	wait(NULL);
}

static const struct phase {
	const char *name;
	void (*run)(void);
	enum part part;
} phases[] = {
	{"compute", compute, CPU},	{"cold", read_cold, FILES},
	{"warm", read_warm, FILES},	{"mapped", read_mapped, FILES},
	{"read", wait_in_read, PEER},	{"poll", wait_in_poll, PEER},
	{"epoll", wait_in_epoll, PEER}, {"select", wait_in_select, PEER},
	{"lock", wait_for_lock, LOCK},	{"sleep", nap, IDLE},
	{"timeout", time_out, IDLE},	{"between", wait_between_polls, PEER},
};

/* The second number in schedstat. */
static int64_t time_queued(void)
{
	char text[80] = "";
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);

	MUST(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);
	return strtoll(text + strcspn(text, " "), NULL, 10);
}

static void *run_phases(void *names)
{
	for (char **name = names; *name; name++) {
		const struct phase *phase = phases;
		int64_t start = now();

		while (strcmp(phase->name, *name) != 0)
			MUST(++phase < phases + sizeof(phases) / sizeof(*phases));
		queued -= phase->part == FILES ? time_queued() : 0;
		phase->run();
		queued += phase->part == FILES ? time_queued() : 0;
		spent[phase->part] += now() - start;
	}
	return NULL;
}

static void *rest(void *unused)
{
	pause();
	return unused;
}

static long long bytes_from_storage(void)
{
	FILE *file = fopen("/proc/self/io", "r");
	char line[80];

	while (file && fgets(line, sizeof(line), file))
		if (strncmp(line, "read_bytes:", strlen("read_bytes:")) == 0)
			return strtoll(line + strlen("read_bytes:"), NULL, 10);
	return -1;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	pthread_t thread;

	MUST(argc > 1);
	if (strcmp(argv[1], "threads") == 0) {
		for (int i = 0; i < POOL; i++)
			MUST(pthread_create(&thread, NULL, rest, NULL) == 0);
		MUST(pthread_create(&thread, NULL, run_phases, argv + 2) == 0);
		pthread_join(thread, NULL);
	} else if (strcmp(argv[1], "overlap") == 0) {
		char *first[] = {argv[2], NULL};

		MUST(argc > 3 && pthread_create(&thread, NULL, run_phases, first) == 0);
		run_phases(argv + 3);
		pthread_join(thread, NULL);
	} else {
		run_phases(argv + 1);
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("{\"cpu\":%ld,\"file\":%ld,\"peer\":%ld,\"lock\":%ld,\"idle\":%ld,"
	       "\"queued\":%ld,\"port\":%d,\"disk_read\":%lld,\"major_faults\":%ld}\n",
	       spent[CPU], spent[FILES], spent[PEER], spent[LOCK], spent[IDLE], queued, port,
	       bytes_from_storage(), usage.ru_majflt);
	return 0;
}
