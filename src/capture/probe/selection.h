/* Which probes the user asked for, with --usdt and --span. Arguments count from 0 here. */
#pragma once

#include "event/event.h"

enum span_role { SPAN_START, SPAN_END, SPAN_ENTER, SPAN_LEAVE, SPAN_ROLE_COUNT };

enum { SPAN_MAX_KEYS = 4 };

struct span_rule {
	size_t key_count; /* 0: it pairs by thread */
	struct span_key {
		unsigned at_start, later; /* the argument of START, and of the other probes */
	} keys[SPAN_MAX_KEYS];
	unsigned string_keys; /* bit N: key N is compared as a string */
	int tag;	      /* an argument of START, or NONE */
	bool flat;
	bool has_enter;
	struct span_rule *next;
};

struct pattern {
	char *provider, *name;	/* globs */
	unsigned strings;	/* bit N: argument N is a string */
	unsigned needed;	/* how many arguments its span relies on */
	struct span_rule *rule; /* or NULL */
	enum span_role role;
	bool matched, complained;
	struct pattern *next;
};

/* Zero-initialise it. */
struct selection {
	struct pattern *patterns;
	struct span_rule *rules;
};

/* These return -1 after printing why. */
int selection_add_probe(struct selection *selection, const char *expression);
int selection_add_span(struct selection *selection, const char *expression);
void selection_deinit(struct selection *selection);

bool pattern_matches(const struct pattern *pattern, const char *provider, const char *name);
