/* One sink that feeds several. */
#pragma once

#include "event/sink.h"

/*
 * Owns the sinks, but not the array, and finishes them in order. One that fails
 * does not stop the rest: the tee fails when all have, and else at its finish.
 */
struct sink *tee_sink_new(struct sink *const *sinks, size_t count) NEVER_NULL;
