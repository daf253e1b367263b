/* Finds the mapped file of each major fault, by perf events. Where they are refused, finds none. */
#pragma once

#include "event/event.h"

/* The latest files that an address space has mapped. */
struct mapped_files;
/* A thread's major faults, as the kernel reports them. */
struct fault_ring;

/* Takes an mmap that succeeded. `*files` is NULL at first. True if its faults are worth a ring. */
bool mapped_files_add(struct mapped_files **files, const struct call_event *mapping);
void mapped_files_free(struct mapped_files *files);

/* NULL if the kernel refuses. */
struct fault_ring *fault_ring_open(pid_t tid);
/* Calls `tell` for each file that has had faults since the last time. */
void fault_ring_drain(struct fault_ring *ring, struct mapped_files *files,
		      void (*tell)(void *context, const char *path, int64_t faults), void *context);
void fault_ring_close(struct fault_ring *ring);
