/* replay --execute: does a trace's I/O again, inside a directory. */
#pragma once

#include "event/sink.h"

struct execute_options {
	const char *directory; /* NULL without --execute */
};
