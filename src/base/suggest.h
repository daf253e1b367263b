/* Finds the word that a mistyped one was meant to be. */
#pragma once

#include "base/util.h"

/* Set `typed`, zero the rest, and offer every candidate. The strings are borrowed. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is near enough */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
