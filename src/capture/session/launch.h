/*
 * Running a command takes three processes. The shell waits for the front process,
 * which is the command's parent and stands in for it: it stops, continues and
 * ends as the command does. The tracer is the front's other child. It lives in a
 * session of its own, and stays for as long as any task carries the filter.
 */
#pragma once

#include "capture/core/task.h"

/* The front passes a signal on by queueing RELAY_SIGNAL with relay_value() to the tracer. */
#define RELAY_SIGNAL SIGRTMIN

enum { RELAY_SIGNAL_BITS = 8 };

static inline union sigval relay_value(int signal, pid_t sender)
{
	return (union sigval){.sival_int = sender << RELAY_SIGNAL_BITS | signal};
}

/* What the tracer tells the front once the outputs are finished. */
struct front_report {
	int status; /* to end with in place of the command's, or 0 */
	bool lingers;
};

struct launch {
	pid_t front, command;
	int handshake; /* to the command: see command_exec() */
	int report;    /* to the front: takes one struct front_report */
};

/* The life of the tracer process. */
void launch_trace(struct tracer *tracer, struct launch launch);

/* Closes every fd that iotrace was given but stderr, so that pipes end when the command closes
 * them. */
void launch_drop_inherited_fds(void);
