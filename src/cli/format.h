/* The formats that a trace can be written in. */
#pragma once

#include "cli/options.h"

enum format {
	FORMAT_TEXT,
	FORMAT_BINARY,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_SQLITE,
	FORMAT_FOLDED,
	FORMAT_PERFETTO,
	FORMAT_FIO,
	FORMAT_COUNT,
};

/* Past the formats come their variants, and then NULL. */
const char *format_name(enum format format);
/* -1 after printing why. */
int format_by_name(const char *name, enum format *format);
/* By its extension. `name` is that of a struct destination. */
enum format format_of_output(const char *name);
/* Whether this -o asks report for a page. */
bool is_html_name(const char *name);

/* The sink borrows the options. NULL after printing why. */
struct sink *format_open(enum format format, const struct destination *to,
			 const struct options *options);
