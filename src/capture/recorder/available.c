/* Whether a run uses the recorder. This alone of the folder is built on every architecture. */
#include "capture/core/tracer.h"

#include <stdio.h>

#include "base/error.h"
#include "capture/recorder/recorder.h"
#include "capture/recorder/x86_64/decode.h"
#include "tracee/registers.h"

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

struct obstacle {
	enum stop_reason reason;
	const char *words; /* they follow "--fast"; NULL if there is no obstacle */
};

static struct obstacle find_obstacle(const struct tracer *tracer)
{
	const struct capture_options *options = tracer->options;

	if (!arch_runs_here(ARCH_X86_64))
		return (struct obstacle){STOP_MACHINE, "needs x86_64"};
	if (!options->command)
		return (struct obstacle){STOP_ATTACHED,
					 "works only on a command that iotrace starts"};
	if (!tracer->has_filter)
		return (struct obstacle){options->no_seccomp ? STOP_CHOSEN : STOP_MACHINE,
					 "needs the seccomp filter"};
	if (options->inject.count)
		return (struct obstacle){STOP_INJECTION, "cannot be combined with injection"};
	if (!cycles_are_a_clock())
		return (struct obstacle){STOP_MACHINE,
					 "needs a stable TSC, which this machine lacks"};
#ifdef __x86_64__
	/* Loading takes some milliseconds, which a run that nobody asked about can put off. */
	if (options->engine == ENGINE_RECORDER && !decoder_load())
		return (struct obstacle){STOP_MACHINE,
					 "needs the Capstone library, which is missing"};
#endif
	return (struct obstacle){STOP_UNKNOWN, NULL};
}

static bool variable_is(const char *value)
{
	const char *variable = getenv("IOTRACE_FAST");

	return variable && strcmp(variable, value) == 0;
}

/*
 * Returns why the whole run uses stops, or STOP_UNKNOWN if it need not. An obstacle
 * goes before a choice, since the report would else advise a flag that cannot help.
 */
static enum stop_reason reason_for_stops(const struct tracer *tracer)
{
	const struct capture_options *options = tracer->options;
	struct obstacle obstacle = find_obstacle(tracer);

	if (obstacle.words && options->engine == ENGINE_RECORDER)
		notice("--fast %s; using stops instead", obstacle.words);
	if (obstacle.words || options->engine == ENGINE_RECORDER)
		return obstacle.reason;
	if (options->engine == ENGINE_STOPS || variable_is("0"))
		return STOP_CHOSEN;
	return options->lines_on_terminal ? STOP_TERMINAL : STOP_UNKNOWN;
}

int recorder_init(struct tracer *tracer)
{
	tracer->statistics.why_no_recorder = reason_for_stops(tracer);
#ifdef __x86_64__
	if (tracer->statistics.why_no_recorder == STOP_UNKNOWN)
		recorder_start(tracer, variable_is("eager"));
#endif
	return 0;
}
