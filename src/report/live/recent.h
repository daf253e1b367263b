/* The latest calls, kept by origin so that a busy file does not push out those of a quiet one. */
#pragma once

#include "base/hash.h"
#include "event/event.h"

enum { RECENT_CALLS = 12, RECENT_ORIGINS = 8192 };

struct recent_call {
	const struct call *row;
	int64_t ts;
	int64_t time; /* or NONE */
	int64_t ret, offset;
	pid_t tid;
	int error;
	bool returned, pending;
};

/* One process's calls from one stack on one file. */
struct recent_origin {
	struct recent_key {
		uint64_t stack;			 /* its serial */
		uint32_t path, target, run, pid; /* of the first two, the hashes */
	} key;
	const struct run *run;
	struct text *path, *target; /* `target` is a copy's other end; either may be NULL */
	struct stack *stack;	    /* or NULL */
	uint64_t count;		    /* the latest is calls[(count - 1) % RECENT_CALLS] */
	bool used;		    /* since it was last spared */
	UT_hash_handle hh;
	struct recent_call calls[RECENT_CALLS];
};

/* Zero-initialise it. */
struct recent_calls {
	struct recent_origin *origins, *latest;
};

/* Takes EVENT_CALL and EVENT_PENDING. */
void recent_calls_add(struct recent_calls *recent, const struct event *event);
void recent_calls_deinit(struct recent_calls *recent);
