/* The parts of the JSON report that a comparison uses too. */
#pragma once

#include "analyze/analysis.h"

/* Members of an object. */
void json_put_key(struct buffer *out, const struct text *key);
void json_put_counters(struct buffer *out, const struct counters *counters);
/* Whole values. */
void json_put_totals(struct buffer *out, const struct analysis_result *result);
void json_put_finding(struct buffer *out, const struct finding *finding);
void json_put_warnings(struct buffer *out, const struct analysis_result *result);
