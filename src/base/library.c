#include "base/library.h"

#include <dlfcn.h>

#include "base/error.h"

static int refuse(const struct library *library)
{
	return fail("cannot load a library: %s; install %s, or use the static build", dlerror(),
		    library->packages);
}

int library_load(struct library *library)
{
	if (library->loaded)
		return 0;
	for (const char *const *file = library->files; *file; file++)
		if (!dlopen(*file, RTLD_LAZY | RTLD_GLOBAL))
			return refuse(library);
	for (const struct late_function *function = library->functions; function->name; function++)
		if (!(*function->address = dlsym(RTLD_DEFAULT, function->name)))
			return refuse(library);
	library->loaded = true;
	return 0;
}
