/* iotrace report, of saved traces or of a live run. */
#include <unistd.h>

#include "analyze/gates.h"
#include "base/error.h"
#include "base/output.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "cli/report_live.h"
#include "cli/setters.h"
#include "cli/usage_hints.h"
#include "cli/wiring.h"
#include "event/tee.h"
#include "report/html/html.h"
#include "report/live/live.h"
#include "unwind/libraries.h"

/* An output with a format other than these gets the events, as it would from replay. */
enum report_output { FORM_TEXT, FORM_JSON, FORM_HTML, FORM_EVENTS };

struct report_command {
	struct capture_client client;
	struct options *options;
	struct output_plan plan;
	int form; /* enum report_output, from --format; or NONE */
	struct report_style style;
	unsigned fail_on;
	struct analysis *analysis;
	struct sink *view; /* the first of the sinks, with --live */
};

static void command_deinit(struct report_command *command)
{
	output_plan_deinit(&command->plan);
	analysis_free(command->analysis);
}

static enum report_output form_of(const struct report_command *command,
				  const struct planned_output *output)
{
	if (command->form != NONE &&
	    (output->format == FORMAT_TEXT || output->format == FORMAT_JSON))
		return (enum report_output)command->form;
	if (is_html_name(output->name))
		return FORM_HTML;
	if (output->format == FORMAT_TEXT)
		return FORM_TEXT;
	return output->format == FORMAT_JSON ? FORM_JSON : FORM_EVENTS;
}

static bool has_form(const struct report_command *command, enum report_output form)
{
	for (size_t i = 0; i < command->plan.count; i++)
		if (form_of(command, &command->plan.outputs[i]) == form)
			return true;
	return false;
}

/* The report goes to stdout unless an -o takes it: -o trace.bin only saves the trace. */
static int plan_outputs(struct report_command *command)
{
	static const struct choice forms[] = {
		{"text", FORM_TEXT}, {"json", FORM_JSON}, {"html", FORM_HTML}, {0}};
	struct options *options = command->options;
	const char *format = TAKE(options->format);
	bool has_report = false;

	command->form =
		format ? choose(&(struct option_setting){.spelled = "--format"}, format, forms)
		       : NONE;
	if (format && command->form < 0)
		return -1;
	for (size_t i = 0; i < options->outputs.count; i++) {
		enum format by_name = format_of_output(options->outputs.items[i]);

		if (by_name == FORMAT_FIO)
			return fail("report cannot write a fio log; use iotrace replay");
		has_report |= by_name == FORMAT_TEXT || by_name == FORMAT_JSON;
	}
	if (!has_report)
		string_list_add(&options->outputs, "-");
	return output_plan_init(&command->plan, options);
}

static int choose_style(struct report_command *command)
{
	const struct options *options = command->options;
	const struct report_options *report = &options->report;
	struct choice dimensions[DIMENSION_COUNT + 1] = {0};

	for (enum dimension each = 0; each < DIMENSION_COUNT; each++)
		dimensions[each] = (struct choice){dimension_name(each), (int)each};

	int by = report->by ? choose(&(struct option_setting){.spelled = "--by"}, report->by,
				     dimensions)
			    : BY_FILE;

	for (size_t i = 0; by >= 0 && i < options->fail_on.count; i++)
		if (finding_set_parse(&command->fail_on, options->fail_on.items[i]) < 0)
			return -1;
	command->style = (struct report_style){
		.by = (enum dimension)by,
		.overview = !report->by,
		.processes = report->processes,
		.limit = report->limit,
		.interval = report->interval,
		.live = options->after_dashes || options->capture.attach.count,
		.always_color = options->print.color == COLOR_ALWAYS,
		.never_color = options->print.color == COLOR_NEVER,
	};
	return by < 0 ? -1 : 0;
}

static struct sink *open_output(struct report_command *command, const struct planned_output *output)
{
	const struct options *options = command->options;
	const struct analysis_result *result = analysis_result(command->analysis);
	struct destination to = {output->name, options->append};
	struct report_style style = command->style;

	switch (form_of(command, output)) {
	case FORM_EVENTS:
		return format_open(output->format, &to, options);
	case FORM_HTML:
		return html_sink_open(&to, &options->report, result);
	case FORM_JSON:
		style.form = REPORT_JSON;
		style.interval = 0;
		return report_sink_open_with(&to, &style, &options->report, result);
	default:
		return report_sink_open_with(&to, &style, &options->report, result);
	}
}

/* With no text among the outputs, the summaries of --interval go to stderr. */
static struct sink *open_intervals(struct report_command *command)
{
	struct report_style style = command->style;

	style.form = REPORT_INTERVALS_ONLY;
	return report_sink_open(&(struct destination){0}, &style,
				analysis_result(command->analysis));
}

/* The analysis comes first, so that it is finished before the outputs read it. */
static struct sink *open_sinks(struct report_command *command)
{
	const struct output_plan *plan = &command->plan;
	size_t wanted = plan->count + (command->style.interval && !has_form(command, FORM_TEXT));
	AUTO_FREE struct sink **sinks = xcalloc(wanted + 1, sizeof(*sinks));

	command->analysis = analysis_new(&(struct analysis_options){
		.dimensions = has_form(command, FORM_HTML) || command->options->report.live
				      ? ALL_DIMENSIONS
				      : 1U << command->style.by,
		.files = command->options->report.files,
		.windowed =
			command->options->filter.since.kind || command->options->filter.until.kind,
	});
	sinks[0] = analysis_sink_new(command->analysis);
	for (size_t i = 0; i < wanted; i++) {
		sinks[i + 1] = i < plan->count ? open_output(command, &plan->outputs[i])
					       : open_intervals(command);
		if (i >= plan->count || plan->outputs[i].format != FORMAT_BINARY)
			sinks[i + 1] = without_account(sinks[i + 1]);
		if (sinks[i + 1])
			continue;
		for (size_t opened = 0; opened <= i; opened++)
			sinks[opened]->finish(sinks[opened]);
		return NULL;
	}
	command->view = live_view_wire(command->options, command->analysis,
				       tee_sink_new(sinks, wanted + 1));
	return command->view;
}

static struct sink *open_live(struct capture_client *client)
{
	struct report_command *command = container_of(client, struct report_command, client);
	struct sink *sink = open_sinks(command);

	return sink ? wire_filter(command->options, sink) : NULL;
}

static void lend_terminal(struct capture_client *client, bool lent)
{
	live_sink_lend_terminal(container_of(client, struct report_command, client)->view, lent);
}

static int verdict(struct capture_client *client)
{
	struct report_command *command = container_of(client, struct report_command, client);
	const struct analysis_result *result = analysis_result(command->analysis);
	bool failed = false;

	for (size_t i = 0; i < result->finding_count; i++)
		failed |= finding_set_trips(command->fail_on, &result->findings[i], "");
	return failed ? STATUS_FAILED : STATUS_OK;
}

/* The command's own output would corrupt JSON, HTML or a list of names. */
static bool stdout_is_for_a_program(const struct report_command *command)
{
	bool lists_names = command->options->report.files &&
			   (command->options->report.with_nul || !isatty(STDOUT_FILENO));

	for (size_t i = 0; i < command->plan.count; i++) {
		const struct planned_output *output = &command->plan.outputs[i];

		if (is_stdout_name(output->name) &&
		    (form_of(command, output) != FORM_TEXT || lists_names))
			return true;
	}
	return false;
}

/* Without -k, the report goes on where stacks cannot be taken. */
static bool can_take_stacks(void)
{
	if (library_try(&unwind_libraries))
		return true;
	notice("libdw cannot be loaded, so the report names no code; install %s",
	       unwind_libraries.packages);
	return false;
}

static int report_live(struct report_command *command)
{
	struct options *options = command->options;
	struct capture_options *capture = &options->capture;
	int status = usage_hint_for_command(options);

	if (status != STATUS_OK)
		return status;
	capture->command = options->operand_count ? options->operands : NULL;
	capture->follow = capture->calibrate = capture->endpoints = capture->account = true;
	/* A list of files shows no site. */
	capture->stacks = !options->report.no_stacks &&
			  !(command->options->report.files && command->plan.count == 1 &&
			    has_form(command, FORM_TEXT)) &&
			  (capture->stacks || can_take_stacks());
	capture->stdout_to_stderr = stdout_is_for_a_program(command);
	command->client.lend_terminal = options->report.live ? lend_terminal : NULL;
	return capture_run(capture, &command->client);
}

static int report_traces(struct report_command *command)
{
	struct options *options = command->options;
	struct progress progress = {0};

	options->read.account = true;
	if (!command->style.interval && !options->report.live)
		inputs_show_progress(options, &progress);

	struct inputs *inputs = inputs_open(options, options->operands, options->operand_count);
	struct sink *sink = inputs ? open_sinks(command) : NULL;

	if (!sink) {
		inputs_close(inputs);
		return STATUS_FAILED;
	}

	int status = inputs_read(options, inputs, sink);

	return status != STATUS_FAILED && verdict(&command->client) ? STATUS_FAILED : status;
}

/* The first option given that only a live run can obey, or NULL. */
static const char *live_option(const struct capture_options *capture)
{
	const struct {
		bool given;
		const char *name;
	} live[] = {
		{capture->user, "-u"},
		{capture->environment.count, "-E"},
		{capture->duration, "--duration"},
		{capture->usdt.count, "--usdt"},
		{capture->spans.count, "--span"},
		{capture->inject.count, "--inject"},
		{capture->tag, "--tag"},
		{capture->paused, "--paused"},
		{capture->engine == ENGINE_RECORDER, "--fast"},
		{capture->engine == ENGINE_STOPS, "--no-fast"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(live); i++)
		if (live[i].given)
			return live[i].name;
	return NULL;
}

static int check_source(const struct options *options, bool live)
{
	const struct capture_options *capture = &options->capture;
	const char *first = options->operands[0];

	if (!first && !capture->attach.count)
		return fail("nothing to report on; give a trace, -- COMMAND or -p PID");
	if (first && capture->attach.count)
		return fail("cannot report on both -p and '%s'; give one of them", first);
	if (!first && (capture->user || capture->environment.count))
		return fail("-u and -E are for a command that iotrace starts, not for -p");
	if (options->report.with_nul && !options->report.files)
		return fail("-0 is for a list of files; add --files");
	if (options->separate)
		return fail(
			"a report is not split by -ff; write -f, and --by thread for a row each");
	if (live && options->read.follow)
		return fail("--follow is for a trace that is being written; for child processes, "
			    "write -f");
	if (!live && live_option(capture))
		return fail("%s is for a live run; leave it out, or put -- before a command",
			    live_option(capture));
	return 0;
}

int command_report(struct options *options)
{
	CLEANUP(command_deinit)
	struct report_command command = {
		.client = {.open = open_live, .verdict = verdict},
		.options = options,
	};

	if (live_view_prepare(options) < 0 || choose_style(&command) < 0 ||
	    check_source(options, command.style.live) < 0 || plan_outputs(&command) < 0)
		return STATUS_USAGE;
	return command.style.live ? report_live(&command) : report_traces(&command);
}
