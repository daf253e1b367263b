/* Makes a transfer ask for fewer bytes, and afterwards gives the program its arguments back. */
#pragma once

#include "capture/calls.h"

/* One word that was changed. */
struct change {
	uint64_t address; /* 0 for a register */
	size_t index;	  /* of that register among the arguments */
	uint64_t before;
};

struct shortening {
	struct change changes[2];
	size_t count;
	struct raw_call raw; /* the call that it applies to */
};

/* Whether the row has a count of bytes that can be lowered. */
bool can_shorten(const struct call *row);

/* At the entry stop. False if the call asks for no more than `limit` anyway. */
bool shorten(struct shortening *shortening, struct open_call *call, uint64_t limit);
void shorten_undo(struct shortening *shortening, struct task *task);
