/*
 * The command line. One list, options.def, drives the parser, --help and the
 * shell completion. A row is
 *
 *   OPTION('a', "columns", "N", TRACE | REPLAY, set_column, print.column, "help")
 *
 * with 0 or NULL for a missing letter, name or value; the commands that take it
 * (TRACE, REPLAY, REPORT, COMPARE); a setter of setters.h; and its field here.
 * set_flag stores a bool, set_count an unsigned, set_string a const char * and
 * set_list a struct string_list. A value in brackets is optional, and only the
 * long form takes it. A row with NULL for its help is left to the manual.
 * HEADING("title") starts a section of the help.
 */
#pragma once

#include "capture/session/capture.h"
#include "event/filter.h"
#include "execute/execute.h"
#include "export/export.h"
#include "print/print.h"
#include "redact/options.h"
#include "report/report.h"
#include "report/summary.h"
#include "store/store.h"

enum { DEFAULT_STRING_LIMIT = 32 };

enum command { COMMAND_TRACE, COMMAND_REPLAY, COMMAND_REPORT, COMMAND_COMPARE, COMMAND_COUNT };

/* Options that are answered without tracing or reading anything. */
struct query_options {
	bool help;
	bool version;
	bool list;
	const char *describe;
	const char *arch;
	const char *list_usdt;
};

struct options {
	enum command command;
	char **operands; /* NULL-terminated: the command, or the traces */
	size_t operand_count;
	bool after_dashes; /* the operands followed "--" */

	struct string_list outputs; /* -o */
	const char *format;	    /* --format; "json" after --json */
	bool append;
	unsigned call_limit; /* --syscall-limit, or 0 */
	bool kill_on_exit;
	bool info;	       /* replay --info */
	unsigned follow_level; /* how many -f */
	bool separate;	       /* -ff: a file per thread */
	bool summary_only;     /* -c */
	bool summary_too;      /* -C */
	enum summary_order summary_order;
	const char *trace_set;			/* -e trace=, as typed */
	struct string_list paths;		/* -P */
	struct string_list fail_on, fail_above; /* of report and compare */
	bool ignored;				/* set by flags that ask for what is always so */

	/* Complete after parsing, but for `command`, which is the operands in a live run. */
	struct capture_options capture;
	struct query_options query;
	struct filter_options filter;
	struct redact_options redact; /* its limit is that of a -s, if one was given */
	struct read_options read;
	struct store_options store;
	struct print_options print;
	struct export_options export;
	struct report_options report;
	struct execute_options execute;
};

/* "replay"; "" for COMMAND_TRACE, which has no word. */
const char *command_word(enum command command);
/* COMMAND_TRACE for any other word. */
enum command command_by_word(const char *word);
