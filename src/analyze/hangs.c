#include "analyze/hangs.h"

struct hangs {
	size_t facts;
};

struct hangs *hangs_new(void)
{
	return NEW(struct hangs);
}

void hangs_add(struct hangs *hangs, const struct event *event)
{
	hangs->facts += event_fact(event) != NULL;
}

void hangs_conclude(struct hangs *hangs, const struct late_names *names UNUSED,
		    struct analysis_result *result)
{
	result->hangs = hangs;
}

void hangs_free(struct hangs *hangs)
{
	free(hangs);
}
