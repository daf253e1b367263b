/* The tables for 64-bit Arm. */
#pragma once

#include "tracee/architecture.h"

#define AARCH64_SVC_0 UINT32_C(0xd4000001) /* the system call instruction */

extern const struct machine aarch64_machine;
/* Defined only in a build for this processor. */
extern const struct architecture aarch64_architecture;
