#include "analyze/result.h"

const char *dimension_name(enum dimension dimension)
{
	static const char *const names[] = {"file", "dir",  "process", "thread",
					    "call", "site", "fstype",  "tag"};

	return names[dimension];
}

const char *activity_name(enum activity activity)
{
	static const char *const names[] = {"file", "wait", "other", "startup"};

	return names[activity];
}
