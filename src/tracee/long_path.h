/* The path of a directory that is too deep for /proc to name, found as getcwd(3) finds it. */
#pragma once

#include "base/text.h"

/* `link` leads to the directory. NULL if one above it cannot be listed, or it is deeper still. */
struct text *long_path_of(const char *link);
