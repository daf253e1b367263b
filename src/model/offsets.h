/* Where in its file each transfer took place. An offset that cannot be proved is left out. */
#pragma once

#include "model/state.h"

void offsets_enter(struct model_context *context, struct model_call *call);
void offsets_leave(struct model_context *context, struct model_call *call);

/* One side's offset before the call, from someone who could not say it at the entry. */
void model_learn_side(struct model_call *call, enum side side, int64_t position);

static inline void model_learn_start(struct model_call *call, int64_t position)
{
	model_learn_side(call, SOURCE, position);
}

/* Reads now the offsets that model_leave() would. False if it would read none. */
bool model_read_ends(struct model_context *context, struct model_call *call);
