/*
 * Adds up a stream of events: totals, rows by any dimension, and findings.
 * Feed it with analysis_add(), call analysis_finish() once, then read the
 * result. Memory grows with distinct files, sites and tasks, not with calls.
 * Times are corrected for the cost of stops. Sums saturate at INT64_MAX.
 */
#pragma once

#include "analyze/result.h"
#include "event/sink.h"

struct analysis_options {
	unsigned dimensions; /* a bit for each enum dimension; BY_FILE is always kept */
	bool no_findings;    /* nor a diagnosis */
	bool files;	     /* work out what the run touched */
	bool windowed;	     /* only a stretch of time comes: the wall time is that of its events */
};

struct analysis;

struct analysis *analysis_new(const struct analysis_options *options) NEVER_NULL;
void analysis_add(struct analysis *analysis, const struct event *event);
/*
 * The result so far, valid until the next event. Calls still blocked and descriptors still open
 * count as they would at the end. Its cost grows with the rows, and it changes no later result.
 */
const struct analysis_result *analysis_snapshot(struct analysis *analysis) NEVER_NULL;
void analysis_finish(struct analysis *analysis);
/* The address stays the same from analysis_new() on; the contents are valid once finished. */
const struct analysis_result *analysis_result(const struct analysis *analysis);
/* Once finished: frees most of the memory. The rows of files keep only their keys and counters. */
void analysis_shrink(struct analysis *analysis);
void analysis_free(struct analysis *analysis);
/* A sink that feeds the analysis, and finishes but does not free it. */
struct sink *analysis_sink_new(struct analysis *analysis) NEVER_NULL;
