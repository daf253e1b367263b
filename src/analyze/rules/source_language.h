/* The language and the libraries of the code that a finding blames, to word its advice. */
#pragma once

#include "analyze/rule.h"

/* Code in the first three may use C's streams. */
enum source_language {
	SOURCE_UNKNOWN,
	SOURCE_C,
	SOURCE_CXX,
	SOURCE_RUST,
	SOURCE_GO,
	SOURCE_PYTHON,
	SOURCE_JAVA,
	SOURCE_JAVASCRIPT,
	SOURCE_PHP,
	SOURCE_PERL,
	SOURCE_RUBY,
	SOURCE_SHELL,
	SOURCE_COUNT,
};

/* That of SOURCE_UNKNOWN names no language's functions, and stands in for those left out. */
typedef const char *remedy_table[SOURCE_COUNT];

enum source_language cause_language(const struct cause *cause);
const char *remedy_for(const struct cause *cause, const remedy_table remedies);
/* Whether `part` is in the `via`, or in a function or file between the site and the call. */
bool cause_passes_through(const struct cause *cause, const char *part);
bool cause_is_redis(const struct cause *cause);
