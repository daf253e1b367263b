/* The command line, one word a line: call sets, sizes, times, and every other option's value. */
#include "base/clock.h"
#include "base/units.h"
#include "cli/outputs.h"
#include "cli/parse.h"

enum { MAX_WORDS = 16, MAX_SIZE = 512 };

/* glibc's regcomp() needs exponential time or memory for stacked repeats, and is not under test. */
static bool strains_regcomp(const char *word)
{
	size_t repeats = 0;

	for (const char *next = strchr(word, '/'); next && *next; next++)
		repeats += strchr("{\\", *next) ? 5 : strchr("+*?", *next) != NULL;
	return repeats > 4;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, MIN(size, (size_t)MAX_SIZE));
	char *argv[MAX_WORDS + 1] = {"iotrace"};
	int argc = 1;

	for (char *rest = text; rest && argc < MAX_WORDS; argc++) {
		uint64_t number;
		int64_t time;

		argv[argc] = strsep(&rest, "\n");
		if (strains_regcomp(argv[argc]))
			return 0;
		parse_size(argv[argc], &number);
		if (parse_time(argv[argc], SECOND, &time) && time < 0)
			abort();
	}

	CLEANUP(options_deinit) struct options options;
	CLEANUP(output_plan_deinit) struct output_plan plan = {0};

	if (options_parse(&options, argc, argv) == 0 && options.command <= COMMAND_REPLAY)
		output_plan_init(&plan, &options);
	return 0;
}
