/*
 * The SQLite export's file: its schema, and statements run on it. The first
 * error is reported and sets `failed`; later calls do nothing.
 */
#pragma once

#include <sqlite3.h>

#include "base/library.h"
#include "export/row.h"

/* To be loaded before any of the functions below. */
extern struct library sqlite_library;

/* database.c gives each one's parameters. */
enum statement {
	INSERT_RUN,
	END_RUN,
	INSERT_CALL,
	INSERT_STACK,
	INSERT_FRAME,
	INSERT_PROBE,
	INSERT_GAP,
	STATEMENT_COUNT,
};

struct database {
	char *name;
	sqlite3 *connection;
	sqlite3_stmt *statements[STATEMENT_COUNT];
	sqlite3_stmt *current;
	int bound; /* how many of its parameters */
	bool failed;
};

/* Whether the file is empty or an export with this schema. -1 after printing why not. */
int database_check(const char *name);

/* Takes an empty file or an earlier export, and keeps it locked until it is closed. */
int database_open(struct database *database, const char *name);
int database_commit(struct database *database);
/* Indexes and commits. Also takes a database that is zero or has failed. */
int database_close(struct database *database);

/* Begin a statement, bind its parameters in order, and run it. */
void statement_begin(struct database *database, enum statement statement);
void bind_number(struct database *database, int64_t number);
/* NULL for NONE. */
void bind_if_known(struct database *database, int64_t number);
/* Takes NULL. Copies the string, as valid UTF-8. */
void bind_string(struct database *database, const char *string);
/* The row must not change until the statement has run. */
void bind_cell(struct database *database, const struct export_row *row, enum column_id column);
/* Returns the id of the row that it inserted. */
int64_t statement_run(struct database *database);

static inline void bind_text(struct database *database, const struct text *text)
{
	bind_string(database, text ? text->data : NULL);
}
