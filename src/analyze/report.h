/* iotrace report: where the I/O went, and what to fix. */
#pragma once

#include "analyze/analysis.h"

struct report_options {
	const char *by; /* NULL for the overview */
	unsigned limit; /* rows; 0 for the format's default */
	int64_t interval;
	bool no_stacks;
};

enum report_form {
	REPORT_TEXT,
	REPORT_JSON,
	REPORT_INTERVALS_ONLY,
};

struct report_style {
	enum report_form form;
	enum dimension by;
	bool overview; /* findings first, and only the main columns */
	size_t limit;
	int64_t interval; /* of the summaries along the way; 0 for none */
	bool live;	  /* the intervals also end while no event comes */
	bool always_color, never_color;
};

/*
 * Writes `result` when it is finished, so finish the analysis first and free
 * it afterwards. NULL after printing why.
 */
struct sink *report_sink_open(const struct destination *to, const struct report_style *style,
			      const struct analysis_result *result);
