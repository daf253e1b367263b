/* From strace's words for a value back to the number. */
#pragma once

#include "event/constants.h"
#include "import/span.h"

/* Numbers and names joined by "|". For a name that the set lacks, see UNKNOWN_NAME_MARK. */
uint64_t value_parse(struct span text, enum set_id names, enum arch arch);
/* A value of any kind that has no bytes behind it. */
uint64_t value_of_kind(struct span text, enum arg_kind kind, enum set_id names, enum arch arch);
/* 0 if the text does not begin with a signal's name. */
int value_signal(struct span text);
uint64_t value_signal_set(struct span text);
uint64_t value_wait_status(struct span text);
