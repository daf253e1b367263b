/* The report as one HTML page that needs no other file and no network. */
#pragma once

#include "analyze/analysis.h"
#include "report/report.h"

/*
 * Takes every event, for the charts. It reads `result` only when it is finished, so
 * finish the analysis first and free it afterwards. NULL after printing why.
 */
struct sink *html_sink_open(const struct destination *to, const struct report_options *options,
			    const struct analysis_result *result);
