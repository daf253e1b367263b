/* The register through which a thread finds its own storage. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Of a stopped 64-bit task. 0 if it is gone. */
uint64_t thread_pointer_get(pid_t tid);
