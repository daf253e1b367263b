/* Where execvp() looks for a command. */
#pragma once

#include "base/util.h"

/* Whether a directory of PATH has an entry of this name, executable or not. */
bool is_on_path(const char *name);
