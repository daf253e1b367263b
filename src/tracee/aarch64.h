/* The tables for 64-bit Arm. */
#pragma once

#include "tracee/architecture.h"

extern const struct machine aarch64_machine;
/* Defined only in a build for this processor. */
extern const struct architecture aarch64_architecture;
