#include "cli/parse.h"

#include <getopt.h>
#include <limits.h>

#include "base/error.h"
#include "cli/format.h"
#include "cli/option_table.h"
#include "cli/usage_hints.h"

enum {
	DEFAULT_COLUMN = 40,
	/* -e read= and -e write= show whole buffers, so that much has to be recorded. */
	DUMP_LIMIT = 1 << 20,
};

/* What getopt_long() returns besides letters. */
enum { FOUND_OPERAND = 1, FIRST_LONG_OPTION = UCHAR_MAX + 1 };

static void describe_to_getopt(enum command command, struct buffer *letters, struct option *names)
{
	/* A traced command's own flags are not ours; a trace's name may stand anywhere. */
	buffer_puts(letters, command == COMMAND_TRACE ? "+:" : "-:");
	for (size_t i = 0; i < option_row_count; i++) {
		const struct option_row *row = &option_rows[i];
		int takes = row->value ? optional_argument : no_argument;

		if (!option_is_for(row, command))
			continue;
		if (option_needs_value(row))
			takes = required_argument;
		if (row->letter)
			buffer_printf(letters, "%c%s", row->letter,
				      takes == required_argument ? ":" : "");
		if (row->name)
			*names++ =
				(struct option){row->name, takes, NULL, FIRST_LONG_OPTION + (int)i};
	}
}

/* Acts on one result of getopt_long(); `word` is the last argument that it consumed. */
static int take_option(struct options *options, int result, const char *word)
{
	int code = result == '?' || result == ':' ? optopt : result;

	if (!code) {
		AUTO_FREE char *name = xstrndup(word + 2, strcspn(word + 2, "="));

		return option_refuse(options->command, 0, name);
	}

	bool is_long = code >= FIRST_LONG_OPTION;
	const struct option_row *row = is_long ? &option_rows[code - FIRST_LONG_OPTION]
					       : option_find(options->command, (char)code, NULL);

	if (!row)
		return option_refuse(options->command, (char)code, NULL);

	AUTO_FREE char *spelled = is_long ? xasprintf("--%s", row->name) : xasprintf("-%c", code);

	if (result == ':')
		return fail("%s needs a value: write %s %s", spelled, spelled, row->value);
	if (result == '?')
		return fail("%s takes no value; leave out the =", spelled);
	/* "--execute --help" asks what the value should be. */
	if (optarg == word && strcmp(word, "--help") == 0)
		return option_apply(options, option_find(options->command, 'h', NULL), word, NULL);
	return option_apply(options, row, spelled, optarg);
}

static int take_operand(struct options *options, char *word)
{
	/* At once, before the program's own flags are mistaken for ours. */
	if (options->command == COMMAND_REPORT && !options->operand_count &&
	    usage_hint_for_trace_name(word) < 0)
		return -1;
	options->operands[options->operand_count++] = word;
	return 0;
}

static bool wants_help_or_version(const struct options *options)
{
	return options->query.help || options->query.version;
}

/* argv[0] is the program or the command's word. */
static int read_arguments(struct options *options, int argc, char **argv)
{
	AUTO_BUFFER struct buffer letters = {0};
	AUTO_FREE struct option *names = xcalloc(option_row_count + 1, sizeof(*names));
	int consumed = 1;

	describe_to_getopt(options->command, &letters, names);
	options->operands = xcalloc((size_t)argc + 1, sizeof(*options->operands));
	optind = 0;
	while (!wants_help_or_version(options)) {
		if (usage_hint_for_dashes(options->command, argv[consumed]) < 0)
			return -1;

		int result = getopt_long(argc, argv, buffer_string(&letters), names, NULL);

		if (result == -1)
			break;
		if (result == FOUND_OPERAND && argv[optind - 1] == optarg)
			result = take_operand(options, optarg);
		else
			result = take_option(options, result, argv[optind - 1]);
		if (result < 0)
			return -1;
		consumed = optind;
	}
	options->after_dashes = optind > consumed;
	if (options->command == COMMAND_REPORT && options->after_dashes && options->operand_count)
		return fail("report takes traces or a command, not both; leave out '%s' or the --",
			    options->operands[0]);

	const char **own = xcalloc((size_t)consumed, sizeof(*own));

	memcpy(own, argv + 1, (size_t)(consumed - 1) * sizeof(*own));
	options->capture.arguments = own;
	for (int i = optind; i < argc; i++)
		options->operands[options->operand_count++] = argv[i];
	return 0;
}

static void put_json_args(const void *context, struct buffer *out, const struct event *event)
{
	json_put_args(out, event, context);
}

static int complete_filter(struct options *options)
{
	struct filter_options *filter = &options->filter;

	if (filter->since.kind && filter->since.kind == filter->until.kind &&
	    filter->since.kind != MOMENT_TIME_OF_DAY && filter->since.time > filter->until.time)
		return fail("--since is later than --until, which leaves nothing; swap them");
	if (!options->paths.count)
		return 0;
	filter->paths = path_filter_new(options->paths.items, options->paths.count);
	return filter->paths ? 0 : -1;
}

static void complete_print(struct options *options)
{
	struct print_options *print = &options->print;

	print->as_strace = options->format && strcasecmp(options->format, "strace") == 0;
	if (!print->as_strace)
		return;
	print->no_paths = !print->path_level;
	print->follows = options->follow_level;
	print->to_file = options->outputs.count;
	print->color = COLOR_NEVER;
}

static void complete_capture(struct options *options)
{
	struct capture_options *capture = &options->capture;
	const struct print_options *print = &options->print;

	capture->follow = capture->wait_for_children = options->follow_level > 0;
	capture->filtered = filter_drops_io(&options->filter);
	capture->paths = options->filter.paths;
	capture->string_limit = print->string_limit;
	if (print->dump_reads || print->dump_writes)
		capture->string_limit = MAX(print->string_limit, DUMP_LIMIT);
	if (options->redact.string_limit != UINT32_MAX)
		options->redact.string_limit = capture->string_limit;
	if (options->redact.level)
		capture->string_limit = 0;
	capture->endpoints = print->path_level > 1;
	capture->stacks |= capture->unwind.depth || capture->unwind.debuginfod;
	capture->ips = print->ips;
	capture->anonymous_maps = print->as_strace;
	capture->quiet = print->quiet_level > 0;
}

/* A copy of a trace keeps what was recorded for the account. */
static bool copies_a_trace(const struct options *options)
{
	if (options->command != COMMAND_REPLAY || options->info || options->execute.directory)
		return false;
	if (options->format)
		return strcasecmp(options->format, "binary") == 0;
	for (size_t i = 0; i < options->outputs.count; i++)
		if (format_of_output(options->outputs.items[i]) == FORMAT_BINARY)
			return true;
	return false;
}

int options_parse(struct options *options, int argc, char **argv)
{
	*options = (struct options){
		.command = argc > 1 ? command_by_word(argv[1]) : COMMAND_TRACE,
		.print = {.string_limit = DEFAULT_STRING_LIMIT, .column = DEFAULT_COLUMN},
		.redact.string_limit = UINT32_MAX,
		.export = {.put_args = put_json_args, .args_context = &options->print},
	};
	call_set_default(&options->capture.calls);

	int skipped = options->command != COMMAND_TRACE;

	if (read_arguments(options, argc - skipped, argv + skipped) < 0)
		return -1;
	if (wants_help_or_version(options))
		return 0;
	if (complete_filter(options) < 0)
		return -1;
	if (options->format && options->outputs.count > 1)
		return fail("--format and --json take at most one -o; let each file's extension "
			    "pick its format");
	if (options->capture.tree && !options->capture.attach.count)
		return fail("--tree goes with -p; for the children of a command, use -f");
	options->separate |= options->follow_level > 1;
	options->read.account = copies_a_trace(options);
	complete_print(options);
	complete_capture(options);
	return 0;
}

void options_deinit(struct options *options)
{
	for (size_t i = 0; i < options->capture.inject.count; i++)
		free((char *)options->capture.inject.items[i]);
	for (size_t i = 0; i < option_row_count; i++) {
		const struct option_row *row = &option_rows[i];

		if (row->set != set_list && row->set != set_output && row->set != set_inject)
			continue;

		struct string_list *list = (struct string_list *)((char *)options + row->offset);

		free(TAKE(list->items));
	}
	path_filter_free(options->filter.paths);
	free((void *)options->capture.arguments);
	free(options->operands);
}
