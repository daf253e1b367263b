/* The tables for x86_64, and i386 under it. */
#pragma once

#include "tracee/architecture.h"

extern const struct machine x86_64_machine, i386_machine;
/* Defined only in a build for this processor. */
extern const struct architecture x86_64_architecture;
