#include "analyze/stops.h"

#include "analyze/rows.h"
#include "analyze/wording.h"
#include "base/clock.h"

/* Stops cost much if they take this long, and this part of the run's time. */
#define COST_MIN (50 * MILLISECOND)
enum { COST_MIN_PART = 20 };

static const char *const explanations[STOP_REASON_COUNT] = {
	[STOP_UNKNOWN] = "the trace does not say why; -e trace= with fewer calls costs less",
	[STOP_CHOSEN] = "stops were chosen; leave out --no-fast, --no-seccomp and IOTRACE_FAST=0",
	[STOP_ATTACHED] =
		"plain -p stops at every call; add --fast, or let iotrace start the command",
	[STOP_INJECTION] = "injection needs stops; measure in a run without it",
	[STOP_TERMINAL] = "lines went to a terminal; send them to a file with -o, or add --fast",
	[STOP_MACHINE] = "the recorder cannot run on this machine; --fast says why",
	[STOP_CALL] =
		"the recorder does not take calls of their kind; leave them out with -e trace=",
	[STOP_COLD] = "they came from short processes, or from new code or fds; "
		      "-e trace= with fewer calls costs less",
	[STOP_SITE] = "their code has no room for a jump to the recorder; "
		      "-e trace= with fewer calls costs less",
	[STOP_JIT] =
		"their stacks must be unwound each time, as in JIT code, signal handlers or deep recursion; "
		"use --no-stacks, or record without -k",
	[STOP_PROCESS] = "the recorder stays out of their process; man iotrace-fast says when",
	[STOP_THREADS] = "the program's threads kept the recorder from taking them; "
			 "man iotrace-fast says when",
};

void stops_add_call(struct stops *stops, const struct event *event)
{
	stops->calls += event->call.async == ASYNC_NONE;
	if (!call_stopped(&event->call))
		return;
	stops->stopped_calls++;
	add_saturating(&stops->cost, MAX(event->run->stop_cost, 0));
}

void stops_end_run(struct stops *stops, const struct event *end, int64_t stopped_calls)
{
	if (stopped_calls <= stops->most_in_a_run)
		return;
	stops->most_in_a_run = stopped_calls;
	stops->reason = end->end.stop_reason;
}

bool stops_cost_much(const struct stops *stops, int64_t run_time)
{
	return stops->stopped_calls > stops->calls / 2 && stops->cost >= COST_MIN &&
	       stops->cost >= run_time / COST_MIN_PART;
}

char *stops_explain(const struct stops *stops)
{
	return xasprintf("%s of the calls stopped the program, for at least %s: %s",
			 show_share(stops->stopped_calls, stops->calls).text,
			 show_time(stops->cost).text, explanations[stops->reason]);
}
