/* iotrace compare BEFORE AFTER. */
#include "analyze/gates.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/setters.h"
#include "report/comparison.h"

struct compare_command {
	struct options *options;
	struct output_plan plan;
	struct growth_limits limits;
	unsigned fail_on;
	struct inputs *inputs[SIDE_COUNT];
	struct comparison comparison;
};

static void command_deinit(struct compare_command *command)
{
	for (enum compared_side side = 0; side < SIDE_COUNT; side++)
		inputs_close(command->inputs[side]);
	comparison_deinit(&command->comparison);
	output_plan_deinit(&command->plan);
}

static int plan_outputs(struct compare_command *command)
{
	struct options *options = command->options;

	if (check_text_or_json(options, "compare") < 0)
		return -1;
	if (!options->outputs.count)
		string_list_add(&options->outputs, "-");
	return output_plan_init(&command->plan, options);
}

static int check_usage(struct compare_command *command)
{
	const struct options *options = command->options;

	if (options->operand_count != SIDE_COUNT)
		return fail("compare takes two traces; write iotrace compare BEFORE AFTER");
	if (strcmp(options->operands[BEFORE], "-") == 0 &&
	    strcmp(options->operands[AFTER], "-") == 0)
		return fail("only one trace can come from stdin; save the other to a file");
	for (size_t i = 0; i < options->fail_on.count; i++)
		if (finding_set_parse(&command->fail_on, options->fail_on.items[i]) < 0)
			return -1;
	for (size_t i = 0; i < options->fail_above.count; i++)
		if (growth_limits_parse(&command->limits, options->fail_above.items[i]) < 0)
			return -1;
	return plan_outputs(command);
}

static int read_both(struct compare_command *command)
{
	struct options *options = command->options;
	struct progress progress = {0};
	int status = STATUS_OK;

	options->read.account = true;
	inputs_show_progress(options, &progress);
	for (enum compared_side side = 0; side < SIDE_COUNT; side++)
		if (!(command->inputs[side] = inputs_open(options, options->operands + side, 1)))
			return STATUS_FAILED;
	for (enum compared_side side = 0; side < SIDE_COUNT && status != STATUS_FAILED; side++) {
		int result = inputs_read(options, TAKE(command->inputs[side]),
					 comparison_sink(&command->comparison, side));

		status = result ? result : status;
	}
	return status;
}

static int write_output(const struct compare_command *command, const struct planned_output *planned)
{
	const struct options *options = command->options;
	enum color_when color = options->print.color;
	struct output output = {0};

	if (output_open(&output, planned->name, options->append ? OUTPUT_APPEND : 0) < 0)
		return -1;

	struct page page = page_for(&output, color == COLOR_ALWAYS, color == COLOR_NEVER);
	int result = output_start(&output);

	page.cwd = command->comparison.results[AFTER]->cwd;
	if (planned->format == FORMAT_JSON)
		comparison_put_json(page.out, &command->comparison, options->report.limit);
	else
		comparison_put_text(&page, &command->comparison, options->report.limit);
	return output_close(&output) < 0 ? -1 : result;
}

static bool gates_trip(const struct compare_command *command)
{
	const struct comparison *comparison = &command->comparison;
	bool tripped = growth_limits_trip(&command->limits, comparison);

	for (size_t i = 0; i < comparison->finding_count; i++)
		if (!comparison->findings[i].sides[BEFORE])
			tripped |= finding_set_trips(command->fail_on,
						     comparison->findings[i].sides[AFTER], "new ");
	if (command->fail_on)
		tripped |= ending_trips(comparison, "--fail-on");
	return tripped;
}

int command_compare(struct options *options)
{
	CLEANUP(command_deinit) struct compare_command command = {.options = options};

	if (check_usage(&command) < 0)
		return STATUS_USAGE;

	int status = read_both(&command);

	if (status == STATUS_FAILED)
		return status;
	comparison_finish(&command.comparison);
	for (size_t i = 0; i < command.plan.count; i++)
		if (write_output(&command, &command.plan.outputs[i]) < 0)
			status = STATUS_FAILED;
	return gates_trip(&command) ? STATUS_FAILED : status;
}
