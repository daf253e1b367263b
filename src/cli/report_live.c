#include "cli/report_live.h"

int live_view_prepare(struct options *options UNUSED)
{
	return 0;
}

struct sink *live_view_wire(const struct options *options UNUSED, struct analysis *analysis UNUSED,
			    struct sink *next)
{
	return next;
}
