/*
 * Something that capture found out at the time, which no call's result says: who denies a
 * path, who holds a lock. It travels in an EVENT_ACCOUNT of kind ACCOUNT_FACT, whose ids and
 * stack say where it applies. Traces and --redact treat all kinds alike, by the role of each text.
 */
#pragma once

#include <stdint.h>

enum { FACT_NUMBERS = 10 };

struct fact {
	unsigned kind;		       /* from event/failure_facts.h or event/hang_facts.h */
	int64_t numbers[FACT_NUMBERS]; /* each kind names its own; they may be negative */

	/* A source may leave any text NULL. A reader of a trace gives NULL for an empty one. */
	const char *label, *detail;    /* iotrace's or the kernel's words: never redacted */
	const char *path, *other_path; /* also "pipe:[7]" */
	const char *endpoint;	       /* "TCP:[1.2.3.4:5->6.7.8.9:10]" */
	const char *comm, *other_comm;
	const char *output; /* the program's own bytes: --redact and -s 0 drop the whole fact */
};
