/* Fields of aarch64's PSTATE register. Older kernel headers lack the second. */
#pragma once

#include <stdint.h>

#define FLAG_BITS UINT64_C(0xf0000000)
#define BRANCH_TYPE_BITS UINT64_C(0xc00)
