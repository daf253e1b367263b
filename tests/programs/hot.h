/* For scenarios that make calls hot. Each prints how many bytes it wrote to "out", one per call. */
#pragma once

#include <stdatomic.h>

#include "scenario.h"

/* Enough calls to make a site hot, and to outweigh those that start a program. */
enum { HOT = 1000 };

static int out;
static atomic_long written;

static inline void put(void)
{
	CHECK(write(out, "x", 1) == 1);
	written++;
}

static inline void put_many(long count)
{
	while (count--)
		put();
}

/* Returns once the thread, which sets *tid when it is about to make that call, sleeps in it. */
static inline void await_call(const atomic_int *tid, long number)
{
	char path[64];
	char text[16] = "";

	while (!*tid)
		usleep(500);
	snprintf(path, sizeof(path), "/proc/%d/syscall", *tid);
	do {
		await_state(*tid, "S");

		int fd = open(path, O_RDONLY);

		CHECK(read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);
	} while (text[0] == 'r' || strtol(text, NULL, 10) != number); /* "running", or a number */
	await_state(*tid, "S");
}

static inline int run_hot_scenario(const struct scenario *scenarios, size_t count, char **argv)
{
	out = open("out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	CHECK(out >= 0);

	int status = run_scenario(scenarios, count, argv);

	SAY("%ld\n", (long)written);
	return status;
}
