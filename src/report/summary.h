/* -c: calls, errors, time and bytes for each call, as one table at the end. */
#pragma once

#include "event/sink.h"

enum summary_order {
	ORDER_TIME,
	ORDER_MIN_TIME,
	ORDER_MAX_TIME,
	ORDER_AVG_TIME,
	ORDER_CALLS,
	ORDER_ERRORS,
	ORDER_BYTES,
	ORDER_NAME,
	ORDER_NOTHING, /* as first seen */
};

/* NULL after printing why. */
struct sink *summary_sink_open(const struct destination *to, enum summary_order order);
