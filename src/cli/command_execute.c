#include <math.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"

static int parse_speed(const char *text, double *speed)
{
	char *end;

	if (!text || strcmp(text, "max") == 0) {
		*speed = 0;
		return 0;
	}
	if (strcmp(text, "original") == 0) {
		*speed = 1;
		return 0;
	}
	*speed = strtod(text, &end);
	if (!isfinite(*speed) || *speed <= 0 || (*end && strcmp(end, "x") != 0))
		return fail("--speed takes max, original or a factor above 0, not '%s'", text);
	return 0;
}

static int plan_and_run(const struct options *options, struct execution *execution,
			const char *name)
{
	struct inputs *inputs = inputs_open(options, options->operands, options->operand_count);
	struct output output;

	if (!inputs)
		return STATUS_FAILED;

	int read_status = inputs_read(options, inputs, execution_sink(execution));

	if (read_status == STATUS_FAILED ||
	    output_open(&output, name, options->append ? OUTPUT_APPEND : 0) < 0)
		return STATUS_FAILED;

	int status = execution_run(execution, &output.buffer);

	if (output.buffer.size && output_start(&output) < 0)
		status = STATUS_FAILED;
	if (output_close(&output) < 0)
		status = STATUS_FAILED;
	return status == STATUS_OK ? read_status : status;
}

int command_execute(struct options *options)
{
	struct planned_output planned;

	if (plan_single_output(&planned, options, "--execute") < 0)
		return STATUS_USAGE;

	AUTO_FREE char *name = planned.name;
	struct progress progress = {0};
	struct execute_settings settings = {
		.directory = options->execute.directory,
		.dry_run = options->execute.dry_run,
		.cold = options->execute.cold,
		.force = options->read.force,
		.json = planned.format == FORMAT_JSON,
	};

	if (parse_speed(options->execute.speed, &settings.speed) < 0)
		return STATUS_USAGE;
	inputs_show_progress(options, &progress);

	struct execution *execution = execution_new(&settings);

	if (!execution)
		return STATUS_FAILED;

	int status = plan_and_run(options, execution, name);

	execution_free(execution);
	return status;
}
