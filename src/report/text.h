/* The report as text. */
#pragma once

#include "report/page.h"
#include "report/style.h"

void put_report(struct page *page, const struct analysis_result *result,
		const struct report_style *style);
/* The summary of the interval that begins at `start`, in a run that began at `local_start`. */
void put_interval(struct page *page, const struct analysis_result *result,
		  const struct report_style *style, int64_t start, int64_t local_start);
