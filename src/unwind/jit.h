/* Names for the frames of one process that are in code made at run time. */
#pragma once

#include <sys/types.h>

#include "base/hash.h"
#include "event/stack.h"

/* A return address, for as long as the same code is there. */
struct jit_site {
	uint64_t ip;
	uint64_t id; /* changes whenever `frame` does */
	struct frame frame;

	uint64_t fingerprint; /* of the instructions at `ip` */
	uint64_t code;	      /* which announcement covered it, or 0 */
	int64_t first_seen;
	bool replaced; /* other code has since been seen at this address */
	struct jit_site **list;
	struct jit_site *prev, *next;
	UT_hash_handle hh;
};

struct jit;

/* Ids are drawn from *last_id, which must outlive the result. */
struct jit *jit_new(pid_t pid, pid_t tid, uint64_t *last_id) NEVER_NULL;
void jit_free(struct jit *jit);

void jit_open_dump(struct jit *jit, pid_t tid, const char *path);

/* The sites of a stopped thread's return addresses. They are valid until the next call. */
void jit_find_sites(struct jit *jit, pid_t tid, const uint64_t *ips, size_t count,
		    const struct jit_site **sites);

/* Reports each name that has come since its frame was handed out. */
void jit_late_names(struct jit *jit, void (*named)(void *context, const struct frame *frame),
		    void *context);
