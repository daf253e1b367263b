/* Reflink copies: the ioctls FICLONE and FICLONERANGE, which are made on the target's fd. */
#pragma once

#include "model/state.h"

bool call_is_clone(const struct call_event *event);
/* After the call: makes its event a copy from the source to the target. */
void clone_leave(struct model_context *context, struct model_call *call);
