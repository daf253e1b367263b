#pragma once

#include "capture/core/tracer.h"

/* The whole of a -p session, in this process. Every signal is blocked. Returns the exit status. */
int attach_run(struct tracer *tracer);
