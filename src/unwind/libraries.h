#pragma once

#include <elfutils/version.h>

#include "base/library.h"

#define HAS_DWFL_FRAME_REG _ELFUTILS_PREREQ(0, 188)

/* libelf and libdw. Making an unwinder or an image loads them. */
extern struct library unwind_libraries;
/* Optional: Fedora has no shared libunwind-ptrace. libdw then takes its steps. */
extern struct library libunwind_libraries;
