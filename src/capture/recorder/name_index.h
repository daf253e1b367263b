/*
 * Finds the fds whose paths hold a component, so that a rename or an unlink need not walk
 * them all. An fd is only noted when it is opened, and filed when a name is next looked up.
 */
#pragma once

#include "event/file.h"

/* One process's part. Zero-initialise. */
struct share_names {
	struct filed_fd *fds; /* the working directory first */
	size_t capacity;
	int *noted;
	size_t noted_count, noted_capacity;
	struct share_names *prev, *next; /* among those with noted fds */
};

/* Zero-initialise. */
struct name_index {
	struct name_entry **buckets;
	struct share_names *noted;
};

/* The absolute path behind an fd now, or NULL. */
typedef const struct text *(*path_finder)(struct share_names *names, int fd);
typedef void (*name_visitor)(void *context, struct share_names *names, int fd);

/* The fd, or AT_FDCWD, may have another path than before. */
void name_index_note(struct name_index *index, struct share_names *names, int fd);
/* Visits the fds that still have a path, and had a component with this name_hash(). */
void name_index_visit(struct name_index *index, uint32_t hash, path_finder find, name_visitor visit,
		      void *context);
void name_index_drop(struct name_index *index, struct share_names *names);
void name_index_deinit(struct name_index *index);
