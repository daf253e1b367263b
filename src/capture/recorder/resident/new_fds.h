/* A new fd may be closed again before the tracer looks, so its facts go into the record. */
#pragma once

#include "capture/recorder/resident/writer.h"

/* After a call that has succeeded: the fds that it made, or its new directory. False on failure. */
bool put_new_fds(struct record_writer *writer, const struct call_plan *plan);
