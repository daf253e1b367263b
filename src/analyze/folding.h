/* Folds many files of one directory and extension into one row, which has `details->files`. */
#pragma once

#include "analyze/rows.h"

/* The list is in the order of `files`. It lives in `*list` and `groups`, which are filled afresh.
 */
struct row_list fold_files(struct row_table *groups, struct row ***list, struct row_list files);
