/*
 * The command line. One list, options.def, drives the parser, --help and the
 * shell completion. A row is
 *
 *   OPTION('s', "string-limit", "N", TRACE | REPLAY, SET_UINT, print.string_limit, "help")
 *
 * with 0 or NULL for a missing letter, name or value; the commands that take it
 * (TRACE, REPLAY, REPORT, COMPARE); how the value is stored; and its field here.
 * SET_FLAG stores a bool, SET_COUNT and SET_UINT an unsigned, SET_STRING a
 * const char *, SET_LIST a struct string_list, SET_TIME an int64_t and SET_SIZE
 * a uint64_t. HEADING("title") starts a section of the help.
 */
#pragma once

#include "analyze/report.h"
#include "capture/capture.h"
#include "execute/execute.h"
#include "export/export.h"
#include "print/print.h"
#include "store/store.h"

enum command { COMMAND_TRACE, COMMAND_REPLAY, COMMAND_REPORT, COMMAND_COMPARE };

struct options {
	enum command command;
	char **operands; /* NULL-terminated: the command, or the traces */
	size_t operand_count;
	bool after_dashes; /* the operands followed "--" */

	struct string_list outputs; /* -o */
	const char *format;	    /* --format; "json" after --json */
	bool append;
	bool info; /* replay --info */

	/* Complete after parsing, but for `command`, which is the operands in a live run. */
	struct capture_options capture;
	struct read_options read;
	struct store_options store;
	struct print_options print;
	struct export_options export;
	struct report_options report;
	struct execute_options execute;
};
