/* The report as JSON, and the parts of it that a comparison uses too. */
#pragma once

#include "analyze/result.h"
#include "base/buffer.h"

/* Appends the report as one JSON object, with at most `limit` rows (0 for all). */
void report_put_json(struct buffer *out, const struct analysis_result *result, enum dimension by,
		     size_t limit);

/* Members of an object. */
void json_put_key(struct buffer *out, const struct text *key);
void json_put_counters(struct buffer *out, const struct counters *counters);
/* Whole values. */
void json_put_totals(struct buffer *out, const struct analysis_result *result);
/* Members: bytes from storage, faults, errnos, replies and a program's processes. */
void json_put_details(struct buffer *out, const struct analysis_result *result,
		      const struct row *row);
void json_put_finding(struct buffer *out, const struct finding *finding);
void json_put_warnings(struct buffer *out, const struct analysis_result *result);
