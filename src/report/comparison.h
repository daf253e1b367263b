/* What iotrace compare prints. */
#pragma once

#include "analyze/compare.h"
#include "report/page.h"

/* `limit` bounds each list of changes; 0 is the format's default. */
void comparison_put_text(struct page *page, const struct comparison *comparison, size_t limit);
void comparison_put_json(struct buffer *out, const struct comparison *comparison, size_t limit);
