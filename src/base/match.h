/* Tests on names and paths. */
#pragma once

#include <string.h>

#include "base/util.h"

static inline bool has_prefix(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool has_suffix(const char *string, const char *suffix)
{
	size_t length = strlen(string);

	return length >= strlen(suffix) && strcmp(string + length - strlen(suffix), suffix) == 0;
}

/* `prefixes` ends with NULL. */
static inline bool has_any_prefix(const char *string, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (has_prefix(string, *prefixes))
			return true;
	return false;
}

static inline const char *last_component(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* What follows `directory` in `path`: "", "/..." or, if the path lies elsewhere, NULL. */
static inline const char *path_below(const char *path, const char *directory)
{
	const char *rest = has_prefix(path, directory) ? path + strlen(directory) : NULL;

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}
