/* A sink that passes events on with less in them, so that what is written can be shared. */
#pragma once

#include "event/sink.h"
#include "redact/options.h"

/* It owns `next`. */
struct sink *redact_sink_new(const struct redact_options *options, struct sink *next) NEVER_NULL;
