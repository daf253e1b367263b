/*
 * stopwatch FILE COMMAND...: writes the command's wall time, CPU time and peak
 * memory to FILE. It adopts orphans, so that a tracer which outlives its front
 * process is counted; and it is small, since a child inherits its parent's peak.
 */
#include <err.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: stopwatch FILE COMMAND...");
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		err(1, "prctl");

	double start = now();
	pid_t child = fork();
	int status;

	if (child == 0) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "%s", argv[2]);

	double wall = now() - start;
	struct rusage usage;

	while (wait(NULL) > 0)
		continue;

	FILE *out = fopen(argv[1], "w");

	if (!out || getrusage(RUSAGE_CHILDREN, &usage) < 0)
		err(1, "%s", argv[1]);
	fprintf(out, "%f %f %ld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
		usage.ru_maxrss * 1024);
	if (fclose(out) != 0)
		err(1, "%s", argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
