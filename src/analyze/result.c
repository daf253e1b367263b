#include "analyze/result.h"

const char *dimension_name(enum dimension dimension)
{
	static const char *const names[] = {"file", "dir",    "process", "thread", "call",
					    "site", "fstype", "tag",	 "peer",   "program"};

	return names[dimension];
}

const char *activity_name(enum activity activity)
{
	static const char *const names[] = {"file", "wait", "other", "startup"};

	return names[activity];
}

const char *account_part_name(enum account_part part)
{
	static const char *const names[] = {"cpu",  "file",    "peer",	 "lock",
					    "idle", "tracing", "unknown"};

	return names[part];
}
