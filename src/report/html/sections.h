/* The parts of the page's data that are made at the end. */
#pragma once

#include "analyze/analysis.h"
#include "report/html/cells.h"
#include "report/html/flame.h"
#include "report/html/key_lists.h"

/* Each appends members of the object that holds all the data. */
void overview_put(const struct analysis_result *result, struct buffer *out);
void findings_put(const struct analysis_result *result, const struct key_lists *keys,
		  struct buffer *out);
/* A `limit` other than 0 is the most rows that a table holds. */
void tables_put(const struct analysis_result *result, size_t limit, struct buffer *out);
void queue_put(const struct queue_depth *queue, struct buffer *out);
void processes_put(const struct analysis_result *result, struct buffer *out);
void errnos_put(const struct analysis_result *result, struct buffer *out);
/* It comes last, and folds the cells until they fit in the rest of the page. */
void sums_put(struct cells *cells, const struct key_lists *keys, struct flame_places *flame,
	      struct buffer *out);
