/* The table of a text report: one line for each file, site or other row. */
#pragma once

#include "report/page.h"
#include "report/style.h"

/* Writes at most `limit` rows, and says what the rest come to. */
void put_rows(struct page *page, const struct analysis_result *result,
	      const struct report_style *style, size_t limit);
