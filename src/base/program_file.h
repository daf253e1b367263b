/* What the kernel needs besides a program's own file, to execute it. */
#pragma once

#include <stdbool.h>

/*
 * The interpreter that a script's first line names, or the loader of an ELF file. The
 * caller frees it. NULL if there is none, or `path` is no regular file that can be read.
 */
char *program_interpreter(const char *path, bool *is_script);
