/* Findings as text. */
#pragma once

#include "analyze/result.h"
#include "report/page.h"

/* `lead` has up to 8 characters. */
void put_finding(struct page *page, const char *lead, const struct finding *finding, bool advice);
/* Stops before it would take more than `lines`, but always shows the first. */
void put_findings(struct page *page, const struct analysis_result *result, size_t limit,
		  size_t lines);
