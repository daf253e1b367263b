/*
 * Remote calls on x86_64 that the tracer may die in the middle of. The thread makes them in a few
 * instructions that are written into its process, and that go on to put it back as it was.
 */
#pragma once

#include "tracee/remote.h"

enum { INJECTION_SIZE = 200 };

struct injection {
	struct remote remote; /* for REMOTE_CALL() */
	struct registers own;
	uint64_t code;
};

/* Whether these bytes are unused: zeros, or what an injection has left. */
bool injection_fits(const uint8_t bytes[INJECTION_SIZE]);

/* The thread is at an interrupt or group stop. `code` is unused and executable. False on failure.
 */
bool injection_begin(struct injection *injection, pid_t pid, pid_t tid, uint64_t code);
/* A call that makes an fd, which the thread closes if it is left alone. One at a time. */
int64_t injection_open(struct injection *injection, long number, const uint64_t args[6]);
void injection_close(struct injection *injection);
/* Leaves the thread at an interrupt stop. False if it has died. */
bool injection_end(struct injection *injection);
