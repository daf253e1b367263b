#include "base/search_path.h"

#include <paths.h>
#include <string.h>
#include <sys/stat.h>

bool is_on_path(const char *name)
{
	const char *variable = getenv("PATH");
	AUTO_FREE char *path = xstrdup(variable ? variable : _PATH_DEFPATH);
	struct stat status;

	for (char *rest = *name ? path : NULL; rest;) {
		const char *directory = strsep(&rest, ":");
		AUTO_FREE char *candidate = xasprintf("%s/%s", *directory ? directory : ".", name);

		if (stat(candidate, &status) == 0)
			return true;
	}
	return false;
}
