#pragma once

#include "capture/tracer.h"

/* False, with errno set, if the kernel refuses. */
bool seize(const struct tracer *tracer, pid_t tid);

/* Says why seize() has just failed, and what to do. `verb` is "attach to" or "trace". Returns -1.
 */
int seize_explain(const char *verb, pid_t tid);
