#include "base/library.h"

#include <dlfcn.h>

#include "base/error.h"

/*
 * Read only in a sanitized build. Up to gcc 13 and clang 16, the sanitizer guesses the extent of a
 * late library's thread-local block, wrongly if the block starts 16 bytes into a page. The leak
 * checker then faults there, and with SIGSEGV blocked, as in the tracer, the exit never ends.
 */
const char *__asan_default_options(void)
{
	return "intercept_tls_get_addr=0";
}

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
