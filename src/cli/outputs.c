#include "cli/outputs.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output.h"
#include "cli/wiring.h"

bool is_command_name(const char *name)
{
	return name && name[0] == '|';
}

bool is_file_name(const char *name)
{
	struct stat status;

	return !is_stdout_name(name) && !is_stderr_name(name) && !is_command_name(name) &&
	       (stat(name, &status) < 0 || S_ISREG(status.st_mode));
}

/* A named device is judged by its number, because opening it can have effects. */
static bool is_terminal(const char *name)
{
	struct stat status;

	if (is_stdout_name(name) || is_stderr_name(name))
		return isatty(is_stdout_name(name) ? STDOUT_FILENO : STDERR_FILENO);
	return !is_command_name(name) && stat(name, &status) == 0 &&
	       file_kind_of(status.st_mode, status.st_rdev) == KIND_TTY;
}

static bool same_inode(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* Where open() would create the file: behind any links, even dangling ones. */
static char *follow_links(const char *name)
{
	char *path = xstrdup(name);
	char target[PATH_MAX];

	for (int hops = 0; hops < MAXSYMLINKS; hops++) {
		ssize_t size = readlink(path, target, sizeof(target));

		if (size <= 0)
			break;

		AUTO_FREE char *link = path;

		path = xasprintf("%s/%.*s", target[0] == '/' ? "" : dirname(link), (int)size,
				 target);
	}
	return path;
}

static bool same_output(const char *a, const char *b)
{
	if (!is_file_name(a) || !is_file_name(b))
		return is_stdout_name(a) && is_stdout_name(b);

	AUTO_FREE char *first = follow_links(a);
	AUTO_FREE char *second = follow_links(b);

	return same_inode(a, b) || (strcmp(basename(first), basename(second)) == 0 &&
				    same_inode(dirname(first), dirname(second)));
}

const struct planned_output *output_plan_find(const struct output_plan *plan, enum format format)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->outputs[i].events && plan->outputs[i].format == format)
			return &plan->outputs[i];
	return NULL;
}

bool output_plan_has_binary_stdout(const struct output_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		if (plan->outputs[i].format == FORMAT_BINARY &&
		    is_stdout_name(plan->outputs[i].name))
			return true;
	return false;
}

bool output_plan_has_lines_on_terminal(const struct output_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		const struct planned_output *output = &plan->outputs[i];
		bool has_lines = output->format == FORMAT_TEXT || output->format == FORMAT_JSON ||
				 output->format == FORMAT_CSV;

		if (output->events && has_lines && is_terminal(output->name))
			return true;
	}
	return false;
}

static int add_output(struct output_plan *plan, const struct options *options, const char *name)
{
	struct planned_output *output = &plan->outputs[plan->count++];

	if (name && !(output->name = wire_expand_name(name)))
		return -1;
	output->format = format_of_output(name);
	if (options->format && format_by_name(options->format, &output->format) < 0)
		return -1;
	if (options->command != COMMAND_REPORT && !options->format && is_html_name(name))
		notice("%s will hold lines of text; for a page, write iotrace report -o %s", name,
		       name);
	output->summary =
		output->format == FORMAT_TEXT && (options->summary_only || options->summary_too);
	output->events = !output->summary || options->summary_too;
	for (const struct planned_output *other = plan->outputs; other < output; other++)
		if (same_output(other->name, output->name))
			return fail("-o %s and -o %s are the same file; give each output its own",
				    other->name, output->name);
	if (output->format == FORMAT_BINARY &&
	    (is_stderr_name(name) || (is_stdout_name(name) && isatty(STDOUT_FILENO))))
		return fail(
			"a binary trace is not for the terminal; add -o FILE, or -o - and a pipe");
	return 0;
}

/* With no text among the outputs, the table goes where text would have gone. */
static int add_lone_summary(struct output_plan *plan, const struct options *options)
{
	bool stdout_is_free = options->command == COMMAND_REPLAY;

	if (!options->summary_only && !options->summary_too)
		return 0;
	for (size_t i = 0; i < plan->count; i++) {
		if (plan->outputs[i].summary)
			return 0;
		stdout_is_free &= !is_stdout_name(plan->outputs[i].name);
	}
	if (!options->outputs.count)
		return fail("the table of -c and -C is text; for JSON use iotrace report --by call "
			    "--json");
	plan->outputs[plan->count++] = (struct planned_output){
		.name = stdout_is_free ? xstrdup("-") : NULL,
		.events = options->summary_too,
		.summary = true,
	};
	return 0;
}

static int check_format_options(const struct output_plan *plan, const struct options *options)
{
	const struct store_options *store = &options->store;
	const struct planned_output *binary = output_plan_find(plan, FORMAT_BINARY);
	bool has_fio = output_plan_find(plan, FORMAT_FIO);

	if ((store->rotate_size || store->rotate_time || store->keep) &&
	    !(binary && is_file_name(binary->name)))
		return fail("--rotate and --keep need a binary trace in a file; add -o trace.bin");
	if (options->export.weight != WEIGHT_CALLS && !output_plan_find(plan, FORMAT_FOLDED))
		return fail("--weight is for folded stacks; add -o stacks.folded");
	if (options->export.scratch && !has_fio)
		return fail("--scratch is for a fio log; add -o trace.iolog");
	if (!options->export.scratch && has_fio)
		return fail("a fio log needs a directory that fio may write in; add --scratch DIR");
	return 0;
}

int output_plan_init(struct output_plan *plan, const struct options *options)
{
	*plan = (struct output_plan){
		.outputs = xcalloc(options->outputs.count + 2, sizeof(*plan->outputs)),
	};
	for (size_t i = 0; i < options->outputs.count; i++)
		if (add_output(plan, options, options->outputs.items[i]) < 0)
			return -1;
	if (!plan->count &&
	    add_output(plan, options, options->command == COMMAND_REPLAY ? "-" : NULL) < 0)
		return -1;
	if (add_lone_summary(plan, options) < 0)
		return -1;
	return check_format_options(plan, options);
}

void output_plan_deinit(struct output_plan *plan)
{
	for (size_t i = 0; i < plan->count; i++)
		free(plan->outputs[i].name);
	free(plan->outputs);
}

int check_text_or_json(const struct options *options, const char *who)
{
	const char *format = options->format;

	if (format && strcasecmp(format, "text") != 0 && strcasecmp(format, "json") != 0)
		return fail("--format cannot be '%s' for %s; choose text or json", format, who);
	for (size_t i = 0; !format && i < options->outputs.count; i++) {
		const char *name = options->outputs.items[i];
		enum format by_name = format_of_output(name);

		if ((by_name != FORMAT_TEXT && by_name != FORMAT_JSON) || is_html_name(name))
			return fail("%s writes text or JSON; give -o another name than %s", who,
				    name);
	}
	return 0;
}

int plan_single_output(struct planned_output *output, const struct options *options,
		       const char *who)
{
	const char *name = options->outputs.count ? options->outputs.items[0] : "-";

	*output = (struct planned_output){.format = format_of_output(name)};
	if (options->outputs.count > 1)
		return fail("%s writes one output; give -o once", who);
	if (check_text_or_json(options, who) < 0 ||
	    (options->format && format_by_name(options->format, &output->format) < 0))
		return -1;
	output->name = wire_expand_name(name);
	return output->name ? 0 : -1;
}
