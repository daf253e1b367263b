/* The process that the shell waits for: see launch.h. */
#pragma once

#include <sys/types.h>

/* Its whole life. Returns iotrace's exit status, or sets `*signal` to die of. */
int launch_front(pid_t command, pid_t tracer, int report, int *signal);
