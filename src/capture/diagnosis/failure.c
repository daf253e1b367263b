#include "capture/diagnosis/facts.h"

int failure_init(struct tracer *tracer UNUSED)
{
	return 0;
}
