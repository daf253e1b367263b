/* The page of one row: its figures, its latest calls and their stacks. */
#pragma once

#include "report/live/snapshot.h"
#include "report/page.h"

/* Writes all of it, however long. */
void live_put_detail(struct page *page, struct live_snapshot *snapshot,
		     const struct live_state *state);
