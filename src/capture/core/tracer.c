#include "capture/core/tracer.h"

#include "base/clock.h"

int64_t tracer_read_clock(struct tracer *tracer)
{
	return tracer->now = clock_now();
}

bool tracer_may_hang(void *context, pid_t tid, uint64_t device)
{
	struct tracer *tracer = context;
	AUTO_TEXT struct text *fstype =
		tracer->serves_fuse ? mounts_fstype(&tracer->mounts, tid, 0, device) : NULL;

	return fstype_is_fuse(fstype);
}
