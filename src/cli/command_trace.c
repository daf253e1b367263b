/* iotrace COMMAND, and iotrace -p. */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/endings.h"
#include "cli/outputs.h"
#include "cli/usage_hints.h"
#include "cli/wiring.h"

struct trace_client {
	struct capture_client client;
	const struct options *options;
	const struct output_plan *plan;
};

static struct sink *open_outputs(struct capture_client *client)
{
	struct trace_client *trace = container_of(client, struct trace_client, client);
	struct sink *sink = output_plan_open(trace->plan, trace->options);

	if (!sink)
		return NULL;
	sink = wire_filter(trace->options, with_call_limit(trace->options, sink));
	return with_kill_on_exit(trace->options, sink);
}

static int check_target(const struct options *options)
{
	const struct capture_options *capture = &options->capture;
	const char *program = options->operands[0];

	if (!program && !capture->attach.count)
		return fail("nothing to trace; give a command or -p PID, or see iotrace --help");
	if (program && capture->attach.count)
		return fail("cannot both attach and run '%s'; give -p or a command", program);
	if (!program && (capture->user || capture->environment.count))
		return fail(
			"-u and -E set up a command that iotrace starts; leave them out with -p");
	if (!program && capture->argv0)
		return fail("--argv0 is for a command that iotrace starts; leave it out with -p");
	if (options->kill_on_exit && (!program || capture->no_seccomp))
		return fail("--kill-on-exit is for a command that iotrace starts with its filter; "
			    "leave out %s",
			    program ? "--no-seccomp" : "-p");
	if (program && !options->after_dashes && command_by_word(program) != COMMAND_TRACE)
		return fail("'%s' must come before the options; to trace a program of that name, "
			    "write -- %s",
			    program, program);
	return 0;
}

/* The C library's open() and stat() make other calls, so tracing only these names shows nothing. */
static void hint_at_newer_calls(const struct call_set *calls)
{
	if (calls->has[CALL_open] && !calls->has[CALL_openat])
		notice("most programs call openat, not open; -e trace=%%open has both");
	if ((calls->has[CALL_stat] || calls->has[CALL_lstat]) && !calls->has[CALL_newfstatat] &&
	    !calls->has[CALL_statx])
		notice("most programs call newfstatat or statx, not stat; -e trace=%%stat has all");
}

int command_trace(struct options *options)
{
	CLEANUP(output_plan_deinit) struct output_plan plan = {0};
	struct trace_client trace = {{.open = open_outputs}, options, &plan};
	struct capture_options *capture = &options->capture;

	if (check_target(options) < 0 || output_plan_init(&plan, options) < 0)
		return STATUS_USAGE;

	int status = usage_hint_for_command(options);

	if (status != STATUS_OK)
		return status;
	if (!capture->quiet)
		hint_at_newer_calls(&capture->calls);

	capture->command = options->operand_count ? options->operands : NULL;
	capture->stdout_to_stderr = output_plan_has_binary_stdout(&plan);
	capture->lines_on_terminal = output_plan_has_lines_on_terminal(&plan);
	if (output_plan_find(&plan, FORMAT_FOLDED))
		capture->stacks = capture->calibrate = true;
	if (output_plan_find(&plan, FORMAT_SQLITE))
		capture->calibrate = true;
	/* A later replay may ask for -yy or a report. */
	if (output_plan_find(&plan, FORMAT_BINARY))
		capture->endpoints = capture->calibrate = capture->account = true;
	return capture_run(capture, &trace.client);
}
