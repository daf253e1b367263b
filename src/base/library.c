#include "base/library.h"

#include <dlfcn.h>

#include "base/error.h"

bool library_try(struct library *library)
{
	if (library->loaded || library->missing)
		return library->loaded;
	library->missing = true;
	for (const char *const *file = library->files; *file; file++)
		if (!dlopen(*file, RTLD_LAZY | RTLD_GLOBAL))
			return false;
	for (const struct late_function *function = library->functions; function->name; function++)
		if (!(*function->address = dlsym(RTLD_DEFAULT, function->name)))
			return false;
	library->missing = false;
	library->loaded = true;
	return true;
}

int library_load(struct library *library)
{
	library->missing = false; /* so that dlerror has the reason */
	if (library_try(library))
		return 0;
	return fail("cannot load a library: %s; install %s, or use the static build", dlerror(),
		    library->packages);
}
