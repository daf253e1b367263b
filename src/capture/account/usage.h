/* The kernel's counters of what a thread has used. What cannot be read keeps its value. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

struct thread_usage {
	int64_t running, queued, system;
	int64_t major_faults;
	int64_t disk_read;
};

/* Each reads one file of /proc into `scratch`, and says whether it could. */
bool usage_read_times(struct thread_usage *usage, struct buffer *scratch, pid_t tid);
bool usage_read_faults(struct thread_usage *usage, struct buffer *scratch, pid_t tid);
bool usage_read_disk(struct thread_usage *usage, struct buffer *scratch, pid_t tid);
