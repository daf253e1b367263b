/* Whether --fast applies. This alone of the folder is built on every architecture. */
#include "capture/fast/available.h"

#include <stdio.h>

#include "base/error.h"

/* The kernel uses the counter only if it is steady and the same on every CPU. */
static bool cycles_are_a_clock(void)
{
	FILE *file =
		fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
	char names[256] = "";
	bool steady = !file || !fgets(names, sizeof(names), file) || strstr(names, "tsc ");

	if (file)
		fclose(file);
	return steady;
}

static const char *obstacle(const struct tracer *tracer)
{
	if (!arch_runs_here(ARCH_X86_64))
		return "needs x86_64";
	if (!tracer->options->command)
		return "works only on a command that iotrace starts";
	if (!tracer->has_filter)
		return "needs the seccomp filter";
	if (tracer->options->inject.count)
		return "cannot be combined with injection";
	return cycles_are_a_clock() ? NULL : "needs a stable TSC, which this machine lacks";
}

/* IOTRACE_FAST is a standing wish, so where it cannot be met nothing is said. */
int fast_init(struct tracer *tracer)
{
	const char *wish = getenv("IOTRACE_FAST");

	if (!tracer->options->fast && (!wish || !*wish || strcmp(wish, "0") == 0))
		return 0;

	const char *reason = obstacle(tracer);

	if (reason && tracer->options->fast)
		notice("--fast %s; using stops instead", reason);
#ifdef __x86_64__
	if (!reason)
		fast_start(tracer, wish && strcmp(wish, "eager") == 0);
#endif
	return 0;
}
