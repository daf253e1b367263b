/* No export may look whole when the trace is not. */
#pragma once

#include "event/event.h"

/* For a format with no place for gaps: tells of the first few on stderr, and counts them all. */
void gap_mention(uint64_t *count, const char *output_name, const struct gap_event *gap);
/* Tells how many there were, if gap_mention() left some out. */
void gap_mention_rest(uint64_t count, const char *output_name);
