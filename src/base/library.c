#include "base/library.h"

#include <dlfcn.h>

#include "base/error.h"

bool library_try(struct library *library)
{
	if (library->loaded)
		return true;
	for (const char *const *file = library->files; *file; file++)
		if (!dlopen(*file, RTLD_LAZY | RTLD_GLOBAL))
			return false;
	for (const struct late_function *function = library->functions; function->name; function++)
		if (!(*function->address = dlsym(RTLD_DEFAULT, function->name)))
			return false;
	library->loaded = true;
	return true;
}

int library_load(struct library *library)
{
	if (library_try(library))
		return 0;
	return fail("cannot load a library: %s; install %s, or use the static build", dlerror(),
		    library->packages);
}
