/* Facts about Linux that its headers do not export. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	MAX_ERRNO = 4095,	     /* a call's result from -MAX_ERRNO to -1 is an error */
	MAX_TRANSFER = 0x7ffff000,   /* the most bytes that one call moves */
	X32_FIRST_CALL = 0x40000000, /* x32 programs count as x86_64, with numbers of their own */
	X32_LAST_CALL = 0x400003ff,
};

/* Whether a raw system call result, sign-extended, is a negated errno. */
static inline bool result_is_errno(int64_t result)
{
	return result < 0 && result >= -MAX_ERRNO;
}

/* By the kernel's list of devices: asking a device whether it is a terminal means opening it. */
static inline bool is_terminal_major(unsigned major)
{
	return (major >= 2 && major <= 5) || (major >= 128 && major <= 143) || major == 166 ||
	       major == 188 || major == 204 || major == 229;
}

/* What getcwd puts before a path that does not start at the caller's root. */
#define UNREACHABLE "(unreachable)"

/* What /proc appends to the name of a file that was unlinked. */
#define DELETED " (deleted)"
