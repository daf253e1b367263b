/* A system call as the kernel sees it. */
#pragma once

#include "event/arch.h"

struct raw_call {
	enum arch arch;
	uint64_t number;
	uint64_t args[6];
	uint64_t ip, sp; /* `ip` is just after the instruction */
};
