/*
 * Usage: timeouts WAIT [caught]
 * Waits with a timeout under a stream of signals that lasts until the wait has ended, so one
 * whose timeout starts over never ends. Prints the result.
 */
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <termios.h>
#include <time.h>

#include "scenario.h"

enum { TENTHS = 2, MICROSECONDS = TENTHS * 100000, NANOSECONDS = MICROSECONDS * 1000 };

static pid_t sender;
static int64_t began;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void on_signal(int signal __attribute__((unused)))
{
}

static void begin(void)
{
	pid_t waiter = getpid();

	if (arguments[0])
		sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_signal}, NULL);
	CHECK((sender = fork()) >= 0);
	while (!sender) {
		usleep(MICROSECONDS / 10);
		if (getppid() != waiter || kill(waiter, SIGWINCH) < 0)
			_exit(0);
	}
	began = now();
}

static void end(long result)
{
	int error = result < 0 ? errno : 0;

	/* The kernel counts some timeouts in ticks. */
	CHECK(error == EINTR || now() - began > NANOSECONDS * 9LL / 10);
	kill(sender, SIGKILL);
	SAY("%s\n", error ? strerror(error) : result ? "data" : "nothing");
}

static void aio(void)
{
	aio_context_t context = 0;
	struct io_event event;

	CHECK(syscall(SYS_io_setup, 1, &context) == 0);
	begin();
	end(syscall(SYS_io_pgetevents, context, 1L, 1L, &event,
		    &(struct timespec){arguments[0] ? 1000 : 0, NANOSECONDS}, NULL));
}

static void terminal(void)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	struct termios settings;
	char byte;

	CHECK(master >= 0 && unlockpt(master) == 0);

	int slave = open(ptsname(master), O_RDWR | O_NOCTTY);

	CHECK(tcgetattr(slave, &settings) == 0);
	cfmakeraw(&settings);
	settings.c_cc[VMIN] = 0;
	settings.c_cc[VTIME] = arguments[0] ? 255 : TENTHS;
	CHECK(tcsetattr(slave, TCSANOW, &settings) == 0);
	begin();
	end(read(slave, &byte, 1));
}

static int silent_socket(void)
{
	struct timeval timeout = {0, MICROSECONDS};
	int ends[2];

	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0);
	begin();
	return ends[0];
}

static void spliced(void)
{
	int ends[2];

	CHECK(pipe(ends) == 0);
	end(splice(silent_socket(), NULL, ends[1], NULL, 1, 0));
}

static void vectored(void)
{
	char byte;

	end(preadv2(silent_socket(), &(struct iovec){&byte, 1}, 1, -1, 0));
}

/* Linux 6.13. The wait's arguments are in the program's memory, or in the kernel's. */
static void registered(bool is_own)
{
	enum {
		DISABLED = 1 << 6,
		ENABLE = 12,
		MEM_REGION = 34,
		GETEVENTS_EXT_ARG_REG = 1 | 8 | 64
	};
	int ring =
		(int)syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){.flags = DISABLED});
	size_t size = (size_t)getpagesize();
	struct {
		struct timespec timeout;
		uint32_t least, has_timeout;
		uint64_t rest[5];
	} *waits = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t region[8] = {is_own ? (uintptr_t)waits : 0, size, is_own};

	if (syscall(SYS_io_uring_register, ring, MEM_REGION, (uint64_t[4]){(uintptr_t)region, 1},
		    1) < 0) {
		SAY("unsupported\n");
		return;
	}
	if (!is_own)
		waits = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring,
			     (off_t)region[3]);
	CHECK(waits != MAP_FAILED && syscall(SYS_io_uring_register, ring, ENABLE, NULL, 0) == 0);
	waits[1].timeout.tv_nsec = NANOSECONDS;
	waits[1].has_timeout = 1;
	begin();
	end(syscall(SYS_io_uring_enter, ring, 0, 1, GETEVENTS_EXT_ARG_REG, sizeof(*waits),
		    sizeof(*waits)));
}

static void own_region(void)
{
	registered(true);
}

static void mapped_region(void)
{
	registered(false);
}

int main(int argc __attribute__((unused)), char **argv)
{
	static const struct scenario scenarios[] = {
		{"io_pgetevents", aio},	    {"terminal", terminal},
		{"splice", spliced},	    {"preadv2", vectored},
		{"own-region", own_region}, {"mapped-region", mapped_region},
	};

	return run_scenario(scenarios, COUNT_OF(scenarios), argv);
}
