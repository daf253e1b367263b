/* The parts of a text report that tell of the whole run: its account, peers and processes. */
#pragma once

#include "analyze/result.h"
#include "base/units.h"
#include "report/page.h"

/* A time less the cost of stops may be too short to measure, but is never "0 ns". */
struct shown show_latency(uint64_t time);

/* Its errors, less those that programs provoke on purpose, such as EAGAIN and ENOTTY. */
int64_t row_failures(const struct row *row);

/* Lines of the summary. Each is left out if it has nothing to say. */
void put_account(struct page *page, const struct analysis_result *result);
void put_storage(struct page *page, const struct analysis_result *result);
void put_failures(struct page *page, const struct analysis_result *result);
void put_longest_steps(struct page *page, const struct analysis_result *result);

/* Tables of up to `limit` rows. For the tree, 0 means all. */
void put_peers(struct page *page, const struct analysis_result *result, size_t limit);
void put_programs(struct page *page, const struct analysis_result *result, size_t limit);
void put_tree(struct page *page, const struct analysis_result *result, size_t limit);
