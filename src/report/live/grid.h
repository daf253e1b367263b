/* A table on the screen: its headings, and the rows round the cursor. */
#pragma once

#include "report/live/listing.h"

/* Writes at most `state->body_height` lines, and fits the cursor to the rows that there are. */
void live_put_grid(struct buffer *out, const struct live_snapshot *snapshot,
		   const struct live_listing *listing, struct live_state *state);

/* The heading of a column of figures. */
const char *live_heading(enum live_column column, bool rates);
