/* The live source: runs or attaches to programs, and sends their events to a sink. */
#pragma once

#include "event/call_set.h"
#include "event/sink.h"
#include "unwind/unwind.h"

/* The values of a repeatable option. */
struct string_list {
	const char **items;
	size_t count;
	size_t capacity;
};

/* The last of --fast and --no-fast. */
enum engine_choice { ENGINE_DEFAULT, ENGINE_RECORDER, ENGINE_STOPS };

struct capture_options {
	char **command;			/* NULL-terminated; NULL when attaching */
	struct string_list attach;	/* -p: each a pid, a name, or a comma list of them */
	struct string_list environment; /* -E */
	const char *user;		/* -u */
	bool follow;			/* report child processes */
	bool wait_for_children;		/* the user typed -f: do not end with the command */
	int64_t duration;		/* 0 for no limit */

	struct call_set calls; /* the sink gets these only; it does all other filtering */
	bool filtered;	       /* the user chose which calls: sets RUN_FILTERED */
	uint32_t string_limit; /* -s */
	bool endpoints;	       /* look up sockets' endpoints: -yy, or a binary trace */
	bool calibrate;	       /* measure the run's `stop_cost`: a report, or a binary trace */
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

/* Both functions run in the tracer, which may be another process than the caller. */
struct capture_client {
	/* Runs before the command starts. NULL after printing why. */
	struct sink *(*open)(struct capture_client *client);
	/*
	 * Runs after the sink was finished without error; may be NULL. Returns a
	 * status for iotrace to end with in place of the command's, or 0.
	 */
	int (*verdict)(struct capture_client *client);
};

/*
 * Returns iotrace's exit status. If the command was killed, the process dies of
 * the same signal. SIGUSR1 asks the sink for FLUSH_ROTATE; SIGUSR2 pauses and resumes.
 *
 * The command inherits the caller's signal dispositions, mask, limits and fds,
 * so change none of them before this.
 */
int capture_run(const struct capture_options *options, struct capture_client *client);

/* The MPI or Slurm rank that the environment gives, or NONE. */
int capture_rank(void);
