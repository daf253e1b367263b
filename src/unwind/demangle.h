/* Symbols as their authors wrote them. */
#pragma once

#include "base/text.h"

bool is_mangled(const char *symbol);

/* Demangles C++ and Rust, and drops a symbol version. What cannot be demangled stays as it is. */
struct text *demangle(const char *symbol) NEVER_NULL;
