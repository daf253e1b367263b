#include "capture/session/deadline.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/output.h"
#include "tracee/fd_index.h"

/* The signal is repeated, since the loop may take one for itself. */
#define ALARM_PERIOD (100 * MILLISECOND)

struct diverted_output {
	int fd, flags;
	struct stat status;
	int real, spool; /* -1 until it is diverted */
};

/* For the signal handler. */
static struct diverted_output *outputs;
static size_t output_count;

/* An output that has failed is closed, and its number may be in use for something else. */
static bool leads_to(int fd, const struct stat *file)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_ino == file->st_ino &&
	       status.st_dev == file->st_dev;
}

/* If this fails, the output stays as it is, and the next signal tries again. */
static void divert_output(struct diverted_output *output)
{
	AUTO_CLOSE int real = fcntl(output->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	AUTO_CLOSE int spool = memfd_create("iotrace-spool", MFD_CLOEXEC);

	if (real < 0 || spool < 0 || dup3(spool, output->fd, output->flags) < 0)
		return;
	output->real = take_fd(&real);
	output->spool = take_fd(&spool);
}

/* The write that this signal interrupts starts over, and finds the spool behind its fd. */
static void divert(int signal UNUSED)
{
	int saved = errno;

	for (size_t i = 0; i < output_count; i++)
		if (outputs[i].real < 0 && leads_to(outputs[i].fd, &outputs[i].status))
			divert_output(&outputs[i]);
	errno = saved;
}

/* The live view's link, which carries messages, is no output. */
static bool is_output_socket(int fd)
{
	int type;

	return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof(type)}) == 0 &&
	       type != SOCK_SEQPACKET;
}

static void add_if_it_has_a_reader(int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ||
	    !(S_ISFIFO(status.st_mode) || is_output_socket(fd) || isatty(fd)))
		return;
	outputs[output_count++] = (struct diverted_output){
		fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0, status, -1, -1};
}

static struct timeval as_timeval(int64_t time)
{
	return (struct timeval){time / SECOND, time % SECOND / MICROSECOND};
}

static void mask_alarm(int how)
{
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	pthread_sigmask(how, &alarm, NULL);
}

void deadline_arm(int64_t duration)
{
	const struct itimerval timer = {as_timeval(ALARM_PERIOD),
					as_timeval(MIN(duration, INT64_MAX / 2) + ALARM_PERIOD)};
	AUTO_FREE int *fds = NULL;
	size_t count = fd_numbers(getpid(), &fds);

	outputs = xcalloc(count + 1, sizeof(*outputs));
	for (size_t i = 0; i < count; i++)
		add_if_it_has_a_reader(fds[i]);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = divert, .sa_flags = SA_RESTART}, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
	mask_alarm(SIG_UNBLOCK);
}

void deadline_disarm(void)
{
	static const struct itimerval never;

	mask_alarm(SIG_BLOCK);
	setitimer(ITIMER_REAL, &never, NULL);
}

static bool hand_over(const struct diverted_output *output)
{
	AUTO_CLOSE int real = output->real;
	AUTO_CLOSE int spool = output->spool;
	char chunk[BUFSIZ];
	struct stat status;
	ssize_t size;

	if (fstat(spool, &status) < 0 ||
	    (leads_to(output->fd, &status) && dup3(real, output->fd, output->flags) < 0))
		return false;
	for (off_t at = 0; (size = pread(spool, chunk, sizeof(chunk), at)) > 0; at += size)
		if (write_all(real, chunk, (size_t)size) < 0)
			return false;
	return size == 0;
}

int deadline_catch_up(void)
{
	int error = 0;

	deadline_disarm();
	for (size_t i = 0; i < output_count; i++)
		if (outputs[i].real >= 0 && !hand_over(&outputs[i]))
			error = errno;
	output_count = 0;
	free(TAKE(outputs));
	return error ? fail("cannot write the end of the trace: %s; its reader must take all of it",
			    strerror(error))
		     : 0;
}
