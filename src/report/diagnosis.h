/* Why the command failed, as text and JSON. Both write nothing unless it did. */
#pragma once

#include "analyze/result.h"
#include "report/page.h"

void put_diagnosis(struct page *page, const struct analysis_result *result);
/* The member "diagnosis". */
void json_put_diagnosis(struct buffer *out, const struct analysis_result *result);
