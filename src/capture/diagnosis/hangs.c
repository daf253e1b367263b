#include "capture/diagnosis/facts.h"

int hangs_init(struct tracer *tracer UNUSED)
{
	return 0;
}
