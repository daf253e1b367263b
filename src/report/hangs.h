/* Blocked threads and open files, as text and JSON. */
#pragma once

#include "analyze/result.h"
#include "report/page.h"

/* The lines that come first, below the title. True if they stand in place of the verdict. */
bool put_hangs_lead(struct page *page, const struct analysis_result *result);
/* Paragraphs after the summary. `brief` where the screen is short. */
void put_hangs(struct page *page, const struct analysis_result *result, bool brief);
/* Members of the report's object. */
void json_put_hangs(struct buffer *out, const struct analysis_result *result);
