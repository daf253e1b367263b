/* What the user asks of a live run. */
#pragma once

#include "event/call_set.h"
#include "unwind/unwind.h"

/* The values of a repeatable option. */
struct string_list {
	const char **items;
	size_t count;
	size_t capacity;
};

/* The last of --fast and --no-fast. */
enum engine_choice { ENGINE_DEFAULT, ENGINE_RECORDER, ENGINE_STOPS };

struct path_filter;

struct capture_options {
	char **command;			/* NULL-terminated; NULL when attaching */
	struct string_list attach;	/* -p: each a pid, a name, or a comma list of them */
	struct string_list environment; /* -E */
	const char *argv0;		/* --argv0, or NULL */
	const char *user;		/* -u */
	bool tree;			/* --tree: -p also takes the descendants that exist */
	bool follow;			/* report child processes */
	bool wait_for_children;		/* the user typed -f: do not end with the command */
	int64_t duration;		/* 0 for no limit */

	struct call_set calls; /* the sink gets these only; it does all other filtering */
	bool filtered;	       /* the user chose which calls: sets RUN_FILTERED */
	uint32_t string_limit; /* -s */
	bool endpoints;	       /* look up sockets' endpoints: -yy, or a binary trace */
	bool calibrate;	       /* measure the run's `stop_cost`: a report, or a binary trace */
	bool account;	       /* send EVENT_ACCOUNT: a report, or a binary trace */
	bool ips;	       /* -i: give calls their instruction pointer */
	bool anonymous_maps;   /* --format strace: mmap is reported without a file too */
	bool stacks;
	struct unwind_options unwind;
	struct string_list usdt;	 /* --usdt */
	struct string_list spans;	 /* --span */
	struct string_list inject;	 /* whole expressions: "inject=...", "fault=..." */
	const struct path_filter *paths; /* -P, which limits injection; NULL without */
	const char *tag;
	bool paused;

	bool no_seccomp;
	enum engine_choice engine;
	bool lines_on_terminal; /* each call's line must come in turn with the command's output */
	bool stats;
	bool quiet;		      /* -q: no notes about attaching and children left out */
	bool stdout_to_stderr;	      /* stdout carries a trace: keep the command off it */
	const char *const *arguments; /* iotrace's own, NULL-terminated, for the header */
};
