/* Whether to colour an output, where the user has not said. */
#pragma once

#include "base/output.h"

static inline bool output_takes_color(const struct output *output)
{
	const char *refused = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return output->is_terminal && !(refused && *refused) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}
