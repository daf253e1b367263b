/*
 * reader FILE THREADS IDLE DEPTH: each of THREADS threads, or else the main one,
 * reads FILE in small pieces, DEPTH extra frames down, while IDLE threads sleep.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_READERS = 64, STACK_SIZE = 256 * 1024 };

struct job {
	const char *path;
	int depth;
};

__attribute__((noinline)) static ssize_t read_below(int fd, int depth)
{
	char piece[64];
	/* Volatile, so that the recursion stays one. */
	volatile ssize_t size = depth ? read_below(fd, depth - 1) : read(fd, piece, sizeof(piece));

	return size;
}

__attribute__((noinline)) static void *read_all(void *argument)
{
	const struct job *job = argument;
	int fd = open(job->path, O_RDONLY);
	ssize_t size = fd < 0 ? -1 : 1;

	while (size > 0)
		size = read_below(fd, job->depth);
	if (size < 0 || close(fd) < 0)
		err(1, "%s", job->path);
	return NULL;
}

static void *sleep_on(void *argument)
{
	pause();
	return argument;
}

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, STACK_SIZE) ||
	    pthread_create(&thread, &attributes, function, argument))
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attributes);
	return thread;
}

int main(int argc, char **argv)
{
	if (argc != 5 || atoi(argv[2]) > MOST_READERS)
		errx(2, "usage: reader FILE THREADS IDLE DEPTH");

	struct job job = {argv[1], atoi(argv[4])};
	pthread_t readers[MOST_READERS];
	int count = atoi(argv[2]);

	for (int i = atoi(argv[3]); i > 0; i--)
		start(sleep_on, NULL);
	for (int i = 0; i < count; i++)
		readers[i] = start(read_all, &job);
	if (count == 0)
		read_all(&job);
	for (int i = 0; i < count; i++)
		pthread_join(readers[i], NULL);
	return 0;
}
