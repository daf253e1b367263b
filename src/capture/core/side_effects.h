/* What a call changes in other tasks than its own, which the model does not know of. */
#pragma once

#include "capture/core/task.h"

/* The pipeline's `ended` function. */
void side_effects_of(struct pipeline *pipeline, struct open_call *call);
