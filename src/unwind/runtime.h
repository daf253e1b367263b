/* Tells a program's own code from its language's, by the names of modules, functions and files. */
#pragma once

#include "event/stack.h"

enum role {
	ROLE_PROGRAM,
	ROLE_LIBC, /* the vDSO too */
	ROLE_LOADER,
	ROLE_STANDARD_LIBRARY,
	ROLE_ENGINE,  /* node or Python: the program itself, unless a script's frames are known */
	ROLE_PACKAGE, /* installed for the program to use, as a Python package's extension is */
};

enum role runtime_module_role(const char *path);

/* FRAME_RUNTIME, FRAME_LIBRARY or 0, for a frame in this source file. */
unsigned runtime_python_flags(const char *file);
/* The name under which the program called into a package or the standard library, or NULL. */
struct text *runtime_entry_name(const struct frame *frame);

/* Whether a compiled function is the standard library's. `symbol` is its mangled name, or NULL. */
bool runtime_owns_function(const struct frame *frame, const char *symbol, bool is_go);

/* Fills a blank frame from a JIT's name for some code, which may hold a file and a line. */
void runtime_name_jit_frame(struct frame *frame, const char *name);

/* The name that a program calls this libc function by, or NULL if it is internal. */
struct text *runtime_public_name(const char *symbol);
