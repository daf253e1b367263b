/*
 * Remote calls that the tracer may die in the middle of. The thread makes them in a few
 * instructions that are written into its process, and that go on to put it back as it was.
 */
#pragma once

#include "tracee/injection_code.h"
#include "tracee/mappings.h"
#include "tracee/remote.h"

struct injection {
	struct remote remote; /* for REMOTE_CALL() */
	struct injection_return own;
	uint64_t code;
};

/*
 * The unused end of some code mapping, from which an injection can lead back to `ip`, if that is
 * given. 0 if there is none.
 */
uint64_t injection_find_room(pid_t tid, const struct mappings *mappings, uint64_t ip);
/* Whether one has left its code there. */
bool injection_is_at(pid_t tid, uint64_t address);
bool injection_wipe(pid_t tid, uint64_t address);

/*
 * The thread is at an interrupt or group stop. `code` is unused and executable. `restart_code` is
 * as in struct injection_return. False on failure.
 */
bool injection_begin(struct injection *injection, pid_t pid, pid_t tid, uint64_t code,
		     int64_t restart_code);
/* A call that makes an fd, which the thread closes if it is left alone. One at a time. */
int64_t injection_open(struct injection *injection, long number, const uint64_t args[6]);
void injection_close(struct injection *injection, int64_t fd);
/* Leaves the thread at an interrupt stop. False if it has died. */
bool injection_end(struct injection *injection);
