/* For programs that take a step for each line of input. */
#pragma once

#include "scenario.h"

static bool tells_interruptions;

/* False at the end of the input. */
static inline bool await_line(void)
{
	char byte = 0;

	while (byte != '\n') {
		ssize_t got = read(STDIN_FILENO, &byte, 1);

		CHECK(got >= 0 || errno == EINTR);
		if (got < 0 && tells_interruptions)
			SAY("EINTR\n");
		if (!got)
			return false;
	}
	return true;
}

/* Runs `step` for each line. */
static inline void serve(void (*step)(void))
{
	SAY("up\n");
	for (int count = 1; await_line(); count++) {
		step();
		SAY("done %d\n", count);
	}
}

/* For a thread that clone() has made. */
static inline void await_end(pid_t tid)
{
	CHECK(tid > 0);
	while (syscall(SYS_tgkill, getpid(), tid, 0) == 0)
		usleep(1000);
}
