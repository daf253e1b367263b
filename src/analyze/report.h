/* iotrace report: where the I/O went, and what to fix. */
#pragma once

#include "event/sink.h"

struct report_options {
	const char *by;
	const char *fail_on;
	unsigned limit;
	int64_t interval;
};
