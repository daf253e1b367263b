/* The report as one HTML page that needs no other file and no network. */
#pragma once

#include "analyze/report.h"

/* Feeds an analysis of its own and writes the page when finished. NULL after printing why. */
struct sink *html_sink_open(const struct destination *to, const struct report_options *options);
