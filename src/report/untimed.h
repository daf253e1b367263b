/* The findings and the table of a text report whose calls have no durations. */
#pragma once

#include "report/page.h"
#include "report/style.h"

void put_untimed(struct page *page, const struct analysis_result *result,
		 const struct report_style *style, size_t limit);
