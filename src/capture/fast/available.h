#pragma once

#include "capture/tracer.h"

/* Turns --fast on, once fast_init() has found that it applies. x86_64 only. */
void fast_start(struct tracer *tracer);
