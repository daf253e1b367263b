/*
 * The recorder: hot system call sites are patched to jump to code in the tracee,
 * which makes the call without a stop and leaves records in shared memory.
 *
 * Whatever the recorder cannot do, it leaves to the stops. Every stop first
 * drains all records, so the fd model sees both in one order.
 */
#pragma once

#include "capture/core/tracer.h"

/* Makes the recorder the tracer's engine. With `eager`, each site is patched at first sight. */
void recorder_start(struct tracer *tracer, bool eager);
