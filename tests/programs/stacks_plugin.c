/* A library for stacks.c. -DWORK=NAME gives builds that differ only in a name. */
#include "trail.h"

#ifndef WORK
#define WORK plugin_work
#endif

void WORK(void);
void plugin_run(void);

NOINLINE void WORK(void)
{
	MARK();
}

void plugin_run(void)
{
	HERE(WORK());
}
