#include "report/hangs.h"

bool put_hangs_lead(struct page *page UNUSED, const struct analysis_result *result UNUSED)
{
	return false;
}

void put_hangs(struct page *page UNUSED, const struct analysis_result *result UNUSED,
	       bool brief UNUSED)
{
}

void json_put_hangs(struct buffer *out UNUSED, const struct analysis_result *result UNUSED)
{
}
