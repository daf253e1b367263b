/* Tells whether two bytes that look like a system call instruction are one, and what leads to it.
 */
#pragma once

#include "base/util.h"

enum site_verdict { NO_SITE, IS_SITE, MAY_BE_SITE };

struct site_facts {
	int number;	    /* that the instructions before it load, or NONE */
	uint8_t number_at;  /* how many bytes before the site that instruction starts */
	uint8_t repeatable; /* the size of the previous instruction, if running it again does no
			       harm */
	uint32_t starts;    /* bit N is set if an instruction is known to start N bytes before it */
};

struct judge;

/* Capstone must be loaded. NULL on failure. */
struct judge *judge_new(void);
void judge_free(struct judge *judge);

/* `function` is the offset at which the unwind tables start the code around `at`, or NONE. */
enum site_verdict judge_site(struct judge *judge, const uint8_t *code, size_t size, size_t at,
			     int64_t function, struct site_facts *facts);
/* False if the byte at `at` is certainly no part of a jump or a call. */
bool judge_may_branch(struct judge *judge, const uint8_t *code, size_t size, size_t at);
