/*
 * Tells the file, site, process and program of each call under the names that the analysis
 * gives them. The analysis keeps only sums, so the events pass through its parts once more.
 */
#pragma once

#include "analyze/access.h"
#include "analyze/process_tree.h"

struct attribution {
	struct row_table tables[DIMENSION_COUNT]; /* only the keys are used */
	struct file_states files;
	struct call_sites sites;
	struct tasks tasks;
	struct process_tree tree;
	int64_t now;
};

/* It must be zero before. */
void attribution_init(struct attribution *attribution);
/* Takes every event. For a call that counts, it fills `access` and returns true. */
bool attribution_add(struct attribution *attribution, const struct event *event,
		     struct access *access);
void attribution_deinit(struct attribution *attribution);
