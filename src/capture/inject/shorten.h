/* Makes a transfer ask for fewer bytes, and afterwards gives the program its arguments back. */
#pragma once

#include "capture/core/calls.h"

/* One word that was changed. */
struct changed_word {
	uint64_t address; /* 0 for a register */
	size_t index;	  /* of that register among the arguments */
	uint64_t before;
};

struct shortening {
	struct changed_word changes[2];
	size_t count;
	enum arch arch;
};

/* Whether the row has a count of bytes that can be lowered. */
bool can_shorten(const struct call *row);
/* Whether the call has one, above `limit`. That may be NONE. */
bool exceeds(const struct call_event *event, int64_t limit);

/* At an entry stop of a call that exceeds the limit. */
void shorten(struct shortening *shortening, const struct open_call *call, uint64_t limit);
/* Before the task runs its own code again, or a signal frame saves its registers. */
void shorten_undo(struct shortening *shortening, const struct task *task);
