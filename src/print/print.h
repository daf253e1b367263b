/* Events as lines: text in strace's grammar, and JSON. */
#pragma once

#include "base/buffer.h"
#include "event/sink.h"

enum color_when { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

/* Of a time. The usual one is seconds for -t, and otherwise microseconds. */
enum precision { PRECISION_USUAL, PRECISION_S, PRECISION_MS, PRECISION_US, PRECISION_NS };

struct print_options {
	unsigned time_level;   /* how many -t */
	bool relative_time;    /* -r */
	bool durations;	       /* -T */
	uint32_t string_limit; /* -s; the run's own limit applies too */
	unsigned hex_level;    /* how many -x */
	unsigned path_level;   /* how many -y; 0 means 1 */
	bool verbose;	       /* -v */
	unsigned column;       /* -a: where the result starts */
	unsigned quiet_level;  /* how many -q */
	enum color_when color;
	enum precision time_precision, relative_precision, duration_precision;
	bool no_paths;	/* --decode-fds=none */
	bool numbers;	/* -n */
	bool ips;	/* -i */
	bool comms;	/* -Y */
	bool all_pids;	/* --always-show-pid */
	bool as_strace; /* --format strace, for which the next two matter */
	bool follows;	/* -f */
	bool to_file;	/* -o */
	bool no_pids;	/* -ff: the file's name gives the thread */
	uint64_t dump_reads,
		dump_writes; /* -e read=, -e write=: a bit per fd; bit 63 for 63 and up */
};

/* Each returns NULL after printing why. */
struct sink *text_sink_open(const struct destination *to, const struct print_options *options);
struct sink *json_sink_open(const struct destination *to, const struct print_options *options);

/* Appends the `args` object of a call's JSON line. */
void json_put_args(struct buffer *out, const struct event *event,
		   const struct print_options *options);

/* --list and --describe. `arch` is a name or NULL. -1 after printing why. */
int print_call_list(const char *arch);
int print_call_description(const char *name, const char *arch);
