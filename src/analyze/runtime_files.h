/* Tells the loader's and the runtime's files from the program's own. */
#pragma once

#include "event/event.h"

enum runtime_file {
	RUNTIME_NONE,
	RUNTIME_SYSTEM,	  /* libc and runtimes read it to set themselves up */
	RUNTIME_LIBRARY,  /* a shared object */
	RUNTIME_LANGUAGE, /* part of an interpreter's own library */
	RUNTIME_JIT,	  /* where a JIT names its code for profilers */
};

/* By the path alone. What the command line names is always the program's own. */
enum runtime_file runtime_file_of(const struct run *run, const struct file *file);
