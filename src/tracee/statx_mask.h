#pragma once

#include <sys/stat.h>

/* What to ask statx for, so that fd_facts_from() has all that it uses. */
enum {
	FD_FACTS_MASK = STATX_TYPE | STATX_MODE | STATX_NLINK | STATX_INO | STATX_SIZE |
			STATX_BTIME | STATX_MNT_ID
};
