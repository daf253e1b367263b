/* The arguments that have parts: structs, vectors, messages and socket addresses. */
#pragma once

#include "event/layout.h"
#include "import/log_view.h"

struct encoder {
	struct buffer *out;
	struct log_view *view;
	enum arch arch;
	uint32_t unknown_fields; /* of the latest record */
	bool at_exit;
	bool sizes_only; /* the call has yet to fill the buffers */
};

/* Appends the argument's `in` or `out` bytes. False if the text does not show them. */
bool encode_argument(struct encoder *encoder, const struct call_arg *arg, struct span text);
