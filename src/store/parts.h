/*
 * The files of a rotating trace. The part being written always has the trace's own
 * name, t.bin; finished ones are t.part000001.bin and so on.
 */
#pragma once

#include "store/block.h"

struct parts {
	char *path;	    /* of the part being written, resolved */
	unsigned long next; /* the number that it will get */
	unsigned long oldest;
	unsigned keep; /* counting the one being written; 0 keeps all */
};

/*
 * An earlier run's parts become NAME.old, or stay when appending. These return
 * -1 after printing why.
 */
int parts_init(struct parts *parts, const char *name, unsigned keep, bool append);
/* Gives the finished part its number, and deletes those that are no longer kept. */
int parts_retire(struct parts *parts);
void parts_deinit(struct parts *parts);

/* Whether `test` holds for any file that a new trace of this name would move or overwrite. */
bool parts_would_displace(const char *name, bool (*test)(const void *context, const char *path),
			  const void *context);

/* Opens the part in which a recording goes on, at `sequence` or soonest after. -1 if none. */
int parts_open_next(const char *known, uint64_t recording, uint32_t sequence);

/* Whether the file begins as a trace does. */
bool file_has_marker(const char *path);

/*
 * A writer holds a lock on its file, and on a finished part until the next has
 * begun, so that a reader can tell a live recording from a dead one. `fd` may be -1.
 */
void mark_being_written(int fd, uint64_t recording);
bool is_being_written(int fd, uint64_t recording);
