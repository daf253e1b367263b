/* From the text of a call's arguments to the values and bytes that call.h describes, by kind. */
#pragma once

#include "import/line.h"
#include "import/log_view.h"

struct argument_text {
	struct span text;
	const struct log_result *result; /* NULL before the call has ended */
	bool interrupted;		 /* the program's output may follow the last argument */
};

/*
 * Fills the arguments, with their bytes in `store`, and tells the view what -y says of their fds.
 * Returns how many of them the text has.
 */
size_t arguments_parse(struct call_event *call, const struct argument_text *text,
		       struct buffer *store, struct log_view *view);
/* What strace itself wrote of a call's beginning, before other output broke in. */
struct span arguments_before_output(const struct call *row, struct span text);
