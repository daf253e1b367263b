/*
 * Where in each file the transfers were, as a fair sample of bounded size. When
 * there are too many files, the quieter ones are forgotten. Zero-initialise.
 */
#pragma once

#include "analyze/analysis.h"

struct offsets {
	struct sampled_file *files;
	uint64_t random; /* always starts the same, so that a replay gives the same page */
	bool has_forgotten;
};

void offsets_add(struct offsets *offsets, const struct event *event);
void offsets_put(struct offsets *offsets, const struct analysis_result *result, struct buffer *out);
void offsets_deinit(struct offsets *offsets);
