#pragma once

#include "base/library.h"

/* libelf, libdw and libunwind. Making an unwinder or an image loads them. */
extern struct library unwind_libraries;
