/* The seccomp filter. Once installed it cannot be taken off, and children inherit it. */
#pragma once

#include "capture/core/traps.h"

/* Our SECCOMP_RET_DATA, which tells our stops from those of a filter of the program's. */
enum { FILTER_TAG = 0x10ca };

/* Whether this process may install a filter. If not, errno says why. */
bool filter_available(void);

/*
 * Calls from the instruction before `free_ip`, unless that is 0, never stop.
 * The caller frees the result. NULL after printing why.
 */
struct seccomp_program *filter_build(const struct traps *traps, uint64_t free_ip);

/* Installs it in the calling process. -1 after printing why. */
int filter_install(struct seccomp_program *filter);
