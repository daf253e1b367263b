/* Sinks that act at the end of a trace. Each owns `next`, and may be `next` itself. */
#pragma once

#include "cli/options.h"

/* --syscall-limit: ends the outputs after that many calls. */
struct sink *with_call_limit(const struct options *options, struct sink *next);
/* --kill-on-exit: kills the traced processes if the run is cut short by iotrace's death. */
struct sink *with_kill_on_exit(const struct options *options, struct sink *next);
/* Says which -P matched nothing. */
struct sink *with_path_notices(const struct options *options, struct sink *next);
