#pragma once

#include "capture/core/tracer.h"

/* Turns the recorder on; x86_64 only. If `eager`, sites are patched at first sight, as a test of
 * it. */
void recorder_start(struct tracer *tracer, bool eager);
