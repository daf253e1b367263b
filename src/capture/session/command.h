/* The child that becomes the command. */
#pragma once

#include <signal.h>

#include "capture/core/tracer.h"

/* What iotrace was given and has since changed for itself. */
struct inheritance {
	sigset_t mask;
	struct sigaction on_child;
};

struct credentials {
	bool changes;
	uid_t uid;
	gid_t gid;
	gid_t *groups; /* the caller frees them */
	int group_count;
};

/* Looks up -u's user, which may be NULL. -1 after printing why. */
int command_identity(struct credentials *identity, const char *user);

/* Tells the tracer through `handshake` that it may be seized, waits until it is, and execs. */
_Noreturn void command_exec(const struct tracer *tracer, const struct inheritance *inheritance,
			    const struct credentials *identity, int handshake);
