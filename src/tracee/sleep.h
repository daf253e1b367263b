/* Where a thread sleeps in the kernel, read from /proc without waking it. */
#pragma once

#include <sys/types.h>

#include "base/text.h"
#include "model/raw_call.h"

struct thread_sleep {
	char state;	      /* as ps shows it: S, D, t ... */
	uint64_t switches;    /* how often it has gone to sleep or stopped */
	bool in_call;	      /* false in a page fault, and where this user may not see the call */
	struct raw_call call; /* with the native `arch`, since /proc does not tell */
};

/* Reads `state` and `switches` only. False if the thread is gone. */
bool sleep_read_state(struct thread_sleep *sleep, pid_t tid);
/* Reads the rest. */
void sleep_read_call(struct thread_sleep *sleep, pid_t tid);
/* The kernel function that it sleeps in, or NULL. */
struct text *sleep_channel(pid_t tid);
