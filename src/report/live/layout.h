/* Lays out a whole screen: the title, the account, a table or another page, and the keys. */
#pragma once

#include "report/live/listing.h"

/* Writes lines with the styles of cells.h, and fits `state` to them. */
void live_put_screen(struct buffer *out, struct live_snapshot *snapshot,
		     struct live_listing *listing, struct live_state *state);
