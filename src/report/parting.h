/* Where a run that works and one that fails part. Both write nothing for other pairs of runs. */
#pragma once

#include "analyze/compare.h"
#include "report/page.h"

void put_parting(struct page *page, const struct comparison *comparison);
/* The members "parting" and "diagnosis". */
void json_put_parting(struct buffer *out, const struct comparison *comparison);
