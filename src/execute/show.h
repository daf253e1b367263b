/* A plan and its outcome, for people and as JSON. */
#pragma once

#include "execute/run.h"

struct execution_summary {
	const char *directory;
	const struct replay_plan *plan;
	struct space_needs needs;
	uint64_t free_bytes;
	int64_t build_time;
	const struct replay_outcome *outcome; /* NULL in a dry run */
};

void show_text(struct buffer *out, const struct execution_summary *summary);
void show_json(struct buffer *out, const struct execution_summary *summary);
