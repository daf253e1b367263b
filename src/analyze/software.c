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
	{"uv", SOFTWARE_NODE},
	{"java", SOFTWARE_JAVA},
	{"jvm", SOFTWARE_JAVA},
	{"nio", SOFTWARE_JAVA},
	{"perl", SOFTWARE_OTHER_INTERPRETER},
	{"ruby", SOFTWARE_OTHER_INTERPRETER},
	{"php", SOFTWARE_OTHER_INTERPRETER},
	{"lua", SOFTWARE_OTHER_INTERPRETER},
	{"gawk", SOFTWARE_OTHER_INTERPRETER},
	{"mawk", SOFTWARE_OTHER_INTERPRETER},
};

const char *path_from(const char *cwd, const char *path)
{
	size_t length = cwd ? strlen(cwd) : 0;

	if (length > 1 && strcmp(path, cwd) == 0)
		return ".";
	if (length > 1 && strncmp(path, cwd, length) == 0 && path[length] == '/' &&
	    path[length + 1])
		return path + length + 1;
	return path;
}

/* Whether `rest` is only a version, as in "3.11" and "3.so.0". */
static bool is_version(const char *rest)
{
	rest += strspn(rest, "0123456789.-");
	return !*rest || (rest[-1] == '.' && has_prefix(rest, "so"));
}

enum software software_named(const struct text *name)
{
	const char *base = name ? last_component(name->data) : "";

	if (has_prefix(base, "lib"))
		base += 3;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		size_t length = strlen(known[i].name);

		if (strncmp(base, known[i].name, length) == 0 && is_version(base + length))
			return known[i].software;
	}
	return SOFTWARE_UNKNOWN;
}
