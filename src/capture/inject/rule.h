/* One -e inject= or -e fault= expression. */
#pragma once

#include "event/call_set.h"

struct inject_rule {
	struct call_set calls;

	bool replaces; /* the call is not run, and gives `result` */
	int64_t result;
	int64_t short_count; /* or NONE */
	int signal;
	int64_t delay_enter, delay_exit;

	/* Which of a thread's calls of each name, counted from 1. A `step` of 0 picks `first`
	 * alone. */
	uint64_t first, last, step;
	double chance;
	uint64_t seed;
};

/* `expression` starts with "inject=" or "fault=". -1 after printing why. */
int rule_parse(struct inject_rule *rule, const char *expression);

/* Whether it acts on the `count`th call. `stream` tells threads and calls apart for `chance`. */
bool rule_picks(const struct inject_rule *rule, uint64_t count, uint64_t stream);

/* A number that depends on nothing but the two given, and looks random. */
uint64_t rule_mix(uint64_t a, uint64_t b);
