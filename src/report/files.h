/* report --files: what the run touched. `uses` chooses the paths, by enum path_use. */
#pragma once

#include "analyze/result.h"
#include "report/page.h"

/* A folded tree for each use, of up to `limit` lines; 0 shares out the screen. */
void put_file_trees(struct page *page, const struct analysis_result *result, unsigned uses,
		    size_t limit);
/* Each path and a newline, escaped as tar -T expects; or each path as it is, and a NUL. */
void put_file_list(struct buffer *out, const struct analysis_result *result, unsigned uses,
		   bool with_nul);
/* The members "files" and "temporary_files". */
void json_put_files(struct buffer *out, const struct analysis_result *result, unsigned uses);
