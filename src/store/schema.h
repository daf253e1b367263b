/* The rows of the call table as a trace carries them. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "event/call.h"

/* Every row read so far. Zero-initialise it; the rows live as long as it does. */
struct schema {
	struct stored_row *rows;
};

void schema_put_row(struct buffer *out, const struct call *row);

/* This build's row if it agrees with the stored one, or else a CALL_FOREIGN. NULL if malformed. */
const struct call *schema_read_row(struct schema *schema, struct cursor *in);
void schema_deinit(struct schema *schema);
