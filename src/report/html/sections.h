/* The parts of the page's data that are made at the end. */
#pragma once

#include "analyze/analysis.h"
#include "event/call_tree.h"

/* Each appends members of the object that holds all the data. */
void overview_put(const struct analysis_result *result, struct buffer *out);
/* A `limit` other than 0 is the most rows that a table holds. */
void tables_put(const struct analysis_result *result, size_t limit, struct buffer *out);
void queue_put(const struct queue_depth *queue, struct buffer *out);
void flame_put(struct call_tree *tree, struct buffer *out);
