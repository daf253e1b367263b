/*
 * Messages for the user. The function that knows the cause prints one line
 * (what failed, why, what to do) and returns -1; its callers pass the -1 on
 * and print nothing more.
 */
#pragma once

#include "base/status.h"
#include "base/util.h"

/* Prints "iotrace: MESSAGE" on stderr, control bytes escaped. Keeps errno, and takes %m. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same, as an expression worth -1. */
#define fail(...) (notice(__VA_ARGS__), minus_one())

static inline int minus_one(void)
{
	return -1;
}
