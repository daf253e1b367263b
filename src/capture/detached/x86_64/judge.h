/* Tells whether two bytes that look like a system call instruction are one, and what leads to it.
 */
#pragma once

#include "capture/detached/finder.h"

/* `function` is the offset at which the unwind tables start the code around `at`, or NONE. */
enum site_verdict judge_site(struct judge *judge, const uint8_t *code, size_t size, size_t at,
			     int64_t function, struct site_facts *facts);
/* False if the byte at `at` is certainly no part of a jump or a call to `target`. */
bool judge_may_branch(struct judge *judge, const uint8_t *code, size_t size, size_t at,
		      size_t target);
