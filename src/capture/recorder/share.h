/* The memory that a process shares with the tracer. */
#pragma once

#include "capture/recorder/state.h"

/* Where the part of a region begins that the process maps. */
uint64_t share_first_offset(const struct recorder *recorder);

static inline uint64_t lane_offset(size_t index)
{
	return offsetof(struct shared_memory, lanes) + index * sizeof(struct lane);
}

/* How many lanes a region can have. */
size_t share_lane_limit(void);

struct share_extent {
	uint64_t file_size;
	uint64_t start, end; /* the part of the file that the process maps */
	size_t lanes;	     /* in that part */
	bool closes_fd;	     /* in the process, if all goes well */
};

/* Maps the process's empty memfd on both sides. NULL if a step fails. */
struct share *share_map(struct recorder *recorder, struct remote *remote, int64_t fd,
			struct share_extent extent);
/* Maps another part of that file in the process. */
bool share_map_part(struct remote *remote, int64_t fd, uint64_t offset, uint64_t end);
/* Makes the memfd too. The process must have no other thread. NULL if a step fails. */
struct share *share_new(struct recorder *recorder, struct remote *remote);
/* Maps more lanes. */
bool share_grow(const struct recorder *recorder, struct share *share, struct remote *remote);
/* From now on an mprotect near the site just before `ip` stops. */
void share_note_patched(const struct share *share, uint64_t ip);
/* Unmaps all that the process's other threads can do without. Their lanes must be disabled. */
void share_unmap(const struct recorder *recorder, const struct share *share, struct remote *remote);
void share_free(struct recorder *recorder, struct share *share);
