/*
 * Makes the rest of a transfer that a stop has cut short, in such a way that the tracer may die
 * meanwhile. The call is made by a few instructions in the unused end of a code page. If nobody
 * takes over at its exit, they add the bytes of the first part, and return to the program with
 * its registers. Without them it would get the count of the rest alone, and send data twice.
 */
#pragma once

#include "tracee/registers.h"

/* Zero-initialise. */
struct sequel {
	uint64_t code; /* 0 if there is no room for it */
	bool is_ours;  /* otherwise a thread that we do not trace may yet return to it */
};

/* Puts the code into the process of a native task. */
struct sequel sequel_place(pid_t tid);
/* No task may be using it. */
void sequel_wipe(struct sequel sequel, pid_t tid);

/* As registers_rerun() of `rest`, which follows `done` bytes of `original`. False if without the
 * code. */
bool sequel_rerun(struct sequel sequel, struct registers *registers, pid_t tid,
		  const struct raw_call *original, uint64_t done, const struct raw_call *rest);
