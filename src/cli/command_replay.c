/* iotrace replay: prints or converts saved traces. */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/usage_hints.h"

static int convert(const struct options *options)
{
	CLEANUP(output_plan_deinit) struct output_plan plan = {0};

	if (output_plan_init(&plan, options) < 0)
		return STATUS_USAGE;

	struct inputs *inputs = inputs_open(options, options->operands, options->operand_count);

	if (!inputs)
		return STATUS_FAILED;

	struct sink *sink = output_plan_open(&plan, options);

	if (sink)
		return inputs_read(options, inputs, sink);
	inputs_close(inputs);
	return STATUS_FAILED;
}

int command_replay(struct options *options)
{
	const struct execute_options *execute = &options->execute;

	if (execute->directory && (!options->operand_count || names_a_trace(execute->directory))) {
		notice("--execute takes a directory and then the trace; write iotrace replay "
		       "--execute DIR TRACE");
		return STATUS_USAGE;
	}
	if (!options->operand_count) {
		notice("replay needs a trace: a file, a directory or -; record one with iotrace -o "
		       "trace.bin COMMAND");
		return STATUS_USAGE;
	}
	if (options->info && execute->directory) {
		notice("--info and --execute are separate jobs; give one of them");
		return STATUS_USAGE;
	}
	if (!execute->directory && (execute->speed || execute->dry_run || execute->cold)) {
		notice("--speed, --dry-run and --cold go with --execute DIR; add it, or leave them out");
		return STATUS_USAGE;
	}
	if (options->info)
		return command_info(options);
	return execute->directory ? command_execute(options) : convert(options);
}
