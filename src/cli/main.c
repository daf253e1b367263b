#include <stdio.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/parse.h"

/* Ends a command that printed through stdio. */
static int after_printing(int status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	notice("cannot write to standard output: %m; send it elsewhere");
	return STATUS_FAILED;
}

static int answer_query(const struct options *options)
{
	const struct query_options *query = &options->query;
	int result = 0;

	if (query->help)
		print_help(options->command);
	else if (query->version)
		puts(PACKAGE_STRING);
	else if (options->operand_count)
		result =
			fail("--list, --describe, --arch and --list-usdt run no command; leave out "
			     "'%s'",
			     options->operands[0]);
	else if (query->list_usdt)
		return command_list_usdt(query->list_usdt);
	else if (query->describe)
		result = print_call_description(query->describe, query->arch);
	else if (query->list)
		result = print_call_list(query->arch);
	else
		result =
			fail("--arch goes with --list or --describe; tracing needs no such choice");
	return result < 0 ? STATUS_USAGE : STATUS_OK;
}

static int run(struct options *options)
{
	const struct query_options *query = &options->query;

	if (query->help || query->version || query->list || query->describe || query->arch ||
	    query->list_usdt)
		return after_printing(answer_query(options));
	switch (options->command) {
	case COMMAND_REPLAY:
		return command_replay(options);
	case COMMAND_REPORT:
		return command_report(options);
	case COMMAND_COMPARE:
		return command_compare(options);
	default:
		return command_trace(options);
	}
}

int main(int argc, char **argv)
{
	struct options options;

	if (argc > 2 && strcmp(argv[1], "--complete") == 0) {
		print_completions(argv + 2, (size_t)argc - 2);
		return after_printing(STATUS_OK);
	}

	int status = options_parse(&options, argc, argv) < 0 ? STATUS_USAGE : run(&options);

	options_deinit(&options);
	return status;
}
