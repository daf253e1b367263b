/* Copies what the tracer would have read at the two stops of a call. */
#pragma once

#include "capture/recorder/resident/writer.h"

/* These are false if an argument is too large or unreadable, or has an fd that is not known. */
bool put_inputs(struct record_writer *writer, const struct call_plan *plan);
/* After the call: the inputs that the lane's `late_steps` name. */
bool put_late_inputs(struct record_writer *writer, const struct call_plan *plan);
/* After a call that has succeeded. */
bool put_outputs(struct record_writer *writer, const struct call_plan *plan);
/* After a write that has succeeded: its end, if it went to standard error and can be read. */
void put_words(struct record_writer *writer, const struct call_plan *plan);
