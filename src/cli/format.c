#include "cli/format.h"

#include "base/error.h"
#include "cli/setters.h"
#include "redact/redact.h"

static const struct choice names[] = {
	{"text", FORMAT_TEXT},	       {"binary", FORMAT_BINARY},
	{"json", FORMAT_JSON},	       {"csv", FORMAT_CSV},
	{"sqlite", FORMAT_SQLITE},     {"folded", FORMAT_FOLDED},
	{"perfetto", FORMAT_PERFETTO}, {"fio", FORMAT_FIO},
	{"strace", FORMAT_TEXT},       {0},
};

/* The first that fits wins. */
static const struct choice extensions[] = {
	{".perfetto.json", FORMAT_PERFETTO},
	{".bin", FORMAT_BINARY},
	{".iot", FORMAT_BINARY},
	{".json", FORMAT_JSON},
	{".jsonl", FORMAT_JSON},
	{".csv", FORMAT_CSV},
	{".sqlite", FORMAT_SQLITE},
	{".db", FORMAT_SQLITE},
	{".folded", FORMAT_FOLDED},
	{".iolog", FORMAT_FIO},
	{0},
};

const char *format_name(enum format format)
{
	return names[format].word;
}

int format_by_name(const char *name, enum format *format)
{
	if (strcmp(name, "html") == 0)
		return fail("html is a format of reports; use iotrace report --format html");

	int chosen = choose(&(struct option_setting){.spelled = "--format"}, name, names);

	if (chosen < 0)
		return -1;
	*format = (enum format)chosen;
	return 0;
}

enum format format_of_output(const char *name)
{
	size_t size = name && name[0] != '|' ? strlen(name) : 0;

	for (const struct choice *extension = extensions; size && extension->word; extension++) {
		size_t tail = strlen(extension->word);

		if (size >= tail && strcasecmp(name + size - tail, extension->word) == 0)
			return (enum format)extension->value;
	}
	return FORMAT_TEXT;
}

bool is_html_name(const char *name)
{
	const char *dot = name && name[0] != '|' ? strrchr(name, '.') : NULL;

	return dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".htm") == 0);
}

/* The other outputs shorten data as they show it. A trace has to be given less. */
static struct sink *open_trace(const struct destination *to, const struct options *options)
{
	const struct redact_options shorter = {.string_limit = options->redact.string_limit};
	struct store_options store = options->store;

	/* See capture/session/deadline.h. */
	store.caller_writes_streams = options->capture.duration != 0;

	struct sink *sink = store_sink_open(to, &store);

	return sink && shorter.string_limit != UINT32_MAX ? redact_sink_new(&shorter, sink) : sink;
}

struct sink *format_open(enum format format, const struct destination *to,
			 const struct options *options)
{
	switch (format) {
	case FORMAT_BINARY:
		return open_trace(to, options);
	case FORMAT_JSON:
		return json_sink_open(to, &options->print);
	case FORMAT_CSV:
		return csv_sink_open(to, &options->export);
	case FORMAT_SQLITE:
		return sqlite_sink_open(to, &options->export);
	case FORMAT_FOLDED:
		return folded_sink_open(to, &options->export);
	case FORMAT_PERFETTO:
		return perfetto_sink_open(to, &options->export);
	case FORMAT_FIO:
		return fio_sink_open(to, &options->export);
	default:
		return text_sink_open(to, &options->print);
	}
}
