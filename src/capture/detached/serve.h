/* Answers the requests of detached threads, which stand in for their stops. */
#pragma once

#include "capture/detached/state.h"

bool serve_has_requests(const struct detached *engine);
/* True if there were any. */
bool serve_requests(struct detached *engine);
