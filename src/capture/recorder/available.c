/* Whether a run uses the recorder. */
#include "capture/core/tracer.h"

#include "base/error.h"
#include "capture/recorder/host.h"
#include "capture/recorder/patch.h"
#include "capture/recorder/recorder.h"

struct obstacle {
	enum stop_reason reason;
	const char *words; /* they follow "--fast"; NULL if there is no obstacle */
};

static struct obstacle find_obstacle(const struct tracer *tracer)
{
	const struct capture_options *options = tracer->options;

	/* It changes the code of a process that is not ours, so it has to be asked for. */
	if (!options->command && options->engine != ENGINE_RECORDER)
		return (struct obstacle){STOP_ATTACHED, "with -p has to be asked for"};
	if (!options->command && tracer->extensions[EXTENSION_PROBES])
		return (struct obstacle){STOP_CHOSEN, "with -p cannot be combined with probes"};
	if (options->command && !tracer->has_filter)
		return (struct obstacle){options->no_seccomp ? STOP_CHOSEN : STOP_MACHINE,
					 "needs the seccomp filter"};
	if (options->inject.count)
		return (struct obstacle){STOP_INJECTION, "cannot be combined with injection"};

	const char *lacking = host_obstacle();

	if (lacking)
		return (struct obstacle){STOP_MACHINE, lacking};
	/* Loading takes some milliseconds, which a run that nobody asked about can put off. */
	if (options->engine == ENGINE_RECORDER && !patch_can_plan())
		return (struct obstacle){STOP_MACHINE,
					 "needs the Capstone library, which is missing"};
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
	if (tracer->statistics.why_no_recorder == STOP_UNKNOWN)
		recorder_start(tracer, variable_is("eager"));
	return 0;
}
