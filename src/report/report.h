/* iotrace report: where the I/O went, and what to fix. */
#pragma once

#include "analyze/analysis.h"
#include "report/style.h"

struct report_options {
	const char *by; /* NULL for the overview */
	unsigned limit; /* rows; 0 for the format's default */
	int64_t interval;
	bool no_stacks;
	bool processes;
	unsigned files; /* enum path_use */
	bool with_nul;
	bool live; /* the full-screen view */
};

/*
 * Writes `result` when it is finished, so finish the analysis first and free
 * it afterwards. NULL after printing why.
 */
struct sink *report_sink_open(const struct destination *to, const struct report_style *style,
			      const struct analysis_result *result);
/* The same, obeying --files and -0. */
struct sink *report_sink_open_with(const struct destination *to, const struct report_style *style,
				   const struct report_options *options,
				   const struct analysis_result *result);
