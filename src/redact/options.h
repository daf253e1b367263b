/* What to leave out of a trace. */
#pragma once

#include "base/util.h"

enum redaction {
	REDACT_NOTHING,
	REDACT_DATA,  /* no buffers, arguments, probe strings or host name */
	REDACT_NAMES, /* paths, addresses, tags and symbols are replaced too */
};

struct redact_options {
	enum redaction level;
	uint32_t string_limit; /* at most this much of each buffer; any level above nothing means 0
				*/
	bool drops_stacks;
};
