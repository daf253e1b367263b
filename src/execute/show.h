/* A plan and its outcome, for people and as JSON. */
#pragma once

#include "execute/run.h"

struct account {
	const char *directory;
	const struct plan *plan;
	struct needs needs;
	uint64_t free_bytes;
	int64_t build_time;
	const struct outcome *outcome; /* NULL in a dry run */
};

void show_text(struct buffer *out, const struct account *account);
void show_json(struct buffer *out, const struct account *account);
