#include "analyze/software.h"

#include "base/match.h"

static const struct {
	const char *name;
	enum software software;
} known[] = {
	{"dd", SOFTWARE_DD},
	{"make", SOFTWARE_MAKE},
	{"cc1", SOFTWARE_COMPILER},
	{"cc1plus", SOFTWARE_COMPILER},
	{"clang", SOFTWARE_COMPILER},
	{"postgres", SOFTWARE_POSTGRES},
	{"sqlite", SOFTWARE_SQLITE},
	{"sh", SOFTWARE_SHELL},
	{"bash", SOFTWARE_SHELL},
	{"dash", SOFTWARE_SHELL},
	{"ksh", SOFTWARE_SHELL},
	{"zsh", SOFTWARE_SHELL},
	{"python", SOFTWARE_PYTHON},
	{"node", SOFTWARE_NODE},
	{"nodejs", SOFTWARE_NODE},
	{"java", SOFTWARE_JAVA},
	{"libjvm", SOFTWARE_JAVA},
	{"libnio", SOFTWARE_JAVA},
	{"libuv", SOFTWARE_OTHER_INTERPRETER},
	{"perl", SOFTWARE_OTHER_INTERPRETER},
	{"ruby", SOFTWARE_OTHER_INTERPRETER},
	{"php", SOFTWARE_OTHER_INTERPRETER},
	{"lua", SOFTWARE_OTHER_INTERPRETER},
	{"gawk", SOFTWARE_OTHER_INTERPRETER},
	{"mawk", SOFTWARE_OTHER_INTERPRETER},
};

/* Whether `rest` is only a version, as in "3.11" and "3.so.0". */
static bool is_version(const char *rest)
{
	rest += strspn(rest, "0123456789.-");
	return !*rest || (rest[-1] == '.' && has_prefix(rest, "so"));
}

static bool is_named(const char *base, const char *name)
{
	return has_prefix(base, name) && is_version(base + strlen(name));
}

enum software software_named(const struct text *name)
{
	const char *base = name ? last_component(name->data) : "";
	const char *bare = has_prefix(base, "lib") ? base + strlen("lib") : base;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (is_named(base, known[i].name) || is_named(bare, known[i].name))
			return known[i].software;
	return SOFTWARE_UNKNOWN;
}

enum software software_of_frame(const struct frame *frame)
{
	static const enum software of_language[LANGUAGE_COUNT] = {
		[LANGUAGE_PYTHON] = SOFTWARE_PYTHON,
		[LANGUAGE_JAVA] = SOFTWARE_JAVA,
		[LANGUAGE_JAVASCRIPT] = SOFTWARE_NODE,
	};

	return frame->lang ? of_language[frame->lang] : software_named(frame->module);
}
