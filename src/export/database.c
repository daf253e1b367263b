#include "export/database.h"

#include "base/error.h"
#include "base/escape.h"

/* clang-format off */
#define FUNCTIONS(F) \
	F(sqlite3_bind_int64) F(sqlite3_bind_null) F(sqlite3_bind_text64) \
	F(sqlite3_busy_timeout) F(sqlite3_close) F(sqlite3_column_int) F(sqlite3_errstr) \
	F(sqlite3_exec) F(sqlite3_finalize) F(sqlite3_last_insert_rowid) F(sqlite3_open_v2) \
	F(sqlite3_prepare_v2) F(sqlite3_reset) F(sqlite3_step)
/* clang-format on */

LATE_LIBRARY(sqlite_library, FUNCTIONS, "libsqlite3-0", "libsqlite3.so.0");

enum {
	APPLICATION_ID = 0x696f7472, /* "iotr" */
	SCHEMA_VERSION = 1,	     /* changes with any column, so that -A refuses older files */
	BUSY_TIMEOUT_MS = 2000,
};

/* `call_rows` and the `calls` view are made from the column list. */
static const char tables[] =
	"CREATE TABLE IF NOT EXISTS runs (id INTEGER PRIMARY KEY, host TEXT, rank INTEGER,"
	" start TEXT, pid INTEGER, command TEXT, cwd TEXT, kernel TEXT, arch TEXT, version TEXT,"
	" stop_cost INTEGER, filtered INTEGER, whole INTEGER DEFAULT 0,"
	" children_left_out INTEGER);"
	"CREATE TABLE IF NOT EXISTS stacks (id INTEGER PRIMARY KEY, site TEXT, via TEXT,"
	" stack_truncated INTEGER, stack TEXT);"
	"CREATE TABLE IF NOT EXISTS frames (stack_id INTEGER REFERENCES stacks, level INTEGER,"
	" func TEXT, file TEXT, line INTEGER, module TEXT, addr INTEGER, inlined INTEGER,"
	" jit INTEGER, lang TEXT, PRIMARY KEY (stack_id, level)) WITHOUT ROWID;"
	"CREATE TABLE IF NOT EXISTS probes (run_id INTEGER REFERENCES runs, ts INTEGER, time TEXT,"
	" host TEXT, pid INTEGER, tid INTEGER, comm TEXT, tag TEXT, provider TEXT, name TEXT,"
	" args TEXT, stack_id INTEGER REFERENCES stacks);"
	"CREATE TABLE IF NOT EXISTS gaps (run_id INTEGER REFERENCES runs, ts INTEGER, time TEXT,"
	" host TEXT, pid INTEGER, tid INTEGER, kind TEXT, reason TEXT, count INTEGER,"
	" dur INTEGER);";

/* Made last: building an index once is much faster than keeping it up. */
static const char indexes[] = "CREATE INDEX IF NOT EXISTS calls_by_ts ON call_rows (ts);"
			      "CREATE INDEX IF NOT EXISTS calls_by_path ON call_rows (path);"
			      "CREATE INDEX IF NOT EXISTS calls_by_name ON call_rows (name);"
			      "CREATE INDEX IF NOT EXISTS calls_by_task ON call_rows (pid, tid);"
			      "CREATE INDEX IF NOT EXISTS calls_by_stack ON call_rows (stack_id)"
			      " WHERE stack_id IS NOT NULL;"
			      "CREATE INDEX IF NOT EXISTS frames_by_func ON frames (func);";

/* INSERT_CALL takes run_id, stack_id, and every column that is not of the stack. */
static const char *const statements[STATEMENT_COUNT] = {
	[INSERT_RUN] = "INSERT INTO runs VALUES (NULL, :host, :rank, :start, :pid, :command, :cwd,"
		       " :kernel, :arch, :version, :stop_cost, :filtered, 0, NULL)",
	[END_RUN] = "UPDATE runs SET whole = 1, children_left_out = :children WHERE id = :id",
	[INSERT_STACK] = "REPLACE INTO stacks VALUES (:id, :site, :via, :stack_truncated, :stack)",
	[INSERT_FRAME] = "REPLACE INTO frames VALUES (:stack_id, :level, :func, :file, :line,"
			 " :module, :addr, :inlined, :jit, :lang)",
	[INSERT_PROBE] = "INSERT INTO probes VALUES (:run_id, :ts, :time, :host, :pid, :tid, :comm,"
			 " :tag, :provider, :name, :args, :stack_id)",
	[INSERT_GAP] = "INSERT INTO gaps VALUES (:run_id, :ts, :time, :host, :pid, :tid, :kind,"
		       " :reason, :count, :dur)",
};

static int check(struct database *database, int result)
{
	if (result != SQLITE_OK && result != SQLITE_DONE && !database->failed) {
		notice("cannot write to %s: %s; %s", database->name, sqlite3_errstr(result),
		       result == SQLITE_BUSY ? "close the program that has it open"
					     : "check the free space, or write elsewhere with -o");
		database->failed = true;
	}
	return database->failed ? -1 : 0;
}

static int execute(struct database *database, const char *sql)
{
	if (database->failed)
		return -1;
	return check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

static int connect_to(const char *name, sqlite3 **connection)
{
	/* SQLite gives names such as ":memory:" and "file:x" a meaning of its own. */
	AUTO_FREE char *path = xasprintf("%s%s", name[0] == '/' ? "" : "./", name);
	int result = sqlite3_open_v2(path, connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
				     NULL);

	return result == SQLITE_OK ? sqlite3_busy_timeout(*connection, BUSY_TIMEOUT_MS) : result;
}

int database_check(const char *name)
{
	AUTO_FREE char *sql = xasprintf("SELECT page_count = 0 OR application_id = %d AND"
					" user_version = %d FROM pragma_page_count,"
					" pragma_application_id, pragma_user_version",
					APPLICATION_ID, SCHEMA_VERSION);
	sqlite3 *connection = NULL;
	sqlite3_stmt *query = NULL;
	int result = connect_to(name, &connection);

	if (result == SQLITE_OK)
		result = sqlite3_prepare_v2(connection, sql, -1, &query, NULL);
	if (result == SQLITE_OK)
		result = sqlite3_step(query);

	bool fits = result == SQLITE_ROW && sqlite3_column_int(query, 0);

	sqlite3_finalize(query);
	sqlite3_close(connection);
	if (fits)
		return 0;
	return fail("cannot append to %s: %s; choose another file with -o", name,
		    result == SQLITE_ROW ? "it is not an export of this version of iotrace"
					 : sqlite3_errstr(result));
}

static int create_schema(struct database *database)
{
	AUTO_BUFFER struct buffer sql = {0};

	buffer_printf(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
		      APPLICATION_ID, SCHEMA_VERSION, tables);
	buffer_puts(&sql, "CREATE TABLE IF NOT EXISTS call_rows (run_id INTEGER REFERENCES runs,"
			  " stack_id INTEGER REFERENCES stacks");
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (!column_is_of_stack(i))
			buffer_printf(&sql, ", \"%s\" %s", columns[i].name,
				      columns[i].type == TYPE_INTEGER ? "INTEGER" : "TEXT");
	}
	buffer_puts(&sql, "); CREATE VIEW IF NOT EXISTS calls AS SELECT");
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		buffer_printf(&sql, "%s \"%s\"", i ? "," : "", columns[i].name);
	buffer_puts(&sql, " FROM call_rows LEFT JOIN stacks ON stacks.id = stack_id;");
	return execute(database, buffer_string(&sql));
}

/* A database that is appended to may lack a column that its schema version has since gained. */
static int add_missing_columns(struct database *database)
{
	if (sqlite3_exec(database->connection, "SELECT lang FROM frames LIMIT 0", NULL, NULL,
			 NULL) == SQLITE_OK)
		return 0;
	return execute(database, "ALTER TABLE frames ADD COLUMN lang TEXT;");
}

static int prepare_statements(struct database *database)
{
	AUTO_BUFFER struct buffer insert_call = {0};

	buffer_puts(&insert_call, "INSERT INTO call_rows VALUES (?, ?");
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		buffer_puts(&insert_call, column_is_of_stack(i) ? "" : ", ?");
	buffer_putc(&insert_call, ')');
	for (size_t i = 0; i < STATEMENT_COUNT; i++) {
		const char *sql = i == INSERT_CALL ? buffer_string(&insert_call) : statements[i];

		if (check(database, sqlite3_prepare_v2(database->connection, sql, -1,
						       &database->statements[i], NULL)) < 0)
			return -1;
	}
	return 0;
}

int database_open(struct database *database, const char *name)
{
	*database = (struct database){.name = xstrdup(name)};
	check(database, connect_to(name, &database->connection));
	/* Neither a reader's lock nor a wait for the disk may hold up the traced program. */
	execute(database, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF;"
			  "PRAGMA cache_size = -16384; BEGIN EXCLUSIVE;");
	if (create_schema(database) < 0 || add_missing_columns(database) < 0)
		return -1;
	return prepare_statements(database);
}

int database_commit(struct database *database)
{
	return execute(database, "COMMIT; BEGIN;");
}

int database_close(struct database *database)
{
	if (database->connection) {
		/* The rows first: they are worth keeping even if the indexes find no room. */
		database_commit(database);
		execute(database, indexes);
		execute(database, "COMMIT;");
	}
	for (size_t i = 0; i < STATEMENT_COUNT; i++)
		sqlite3_finalize(database->statements[i]);

	int result = check(database, sqlite3_close(database->connection));

	free(database->name);
	return result;
}

void statement_begin(struct database *database, enum statement statement)
{
	database->current = database->statements[statement];
	database->bound = 0;
}

static void bind_null(struct database *database)
{
	check(database, sqlite3_bind_null(database->current, ++database->bound));
}

void bind_number(struct database *database, int64_t number)
{
	check(database, sqlite3_bind_int64(database->current, ++database->bound, number));
}

void bind_if_known(struct database *database, int64_t number)
{
	if (number == NONE)
		bind_null(database);
	else
		bind_number(database, number);
}

static void bind_bytes(struct database *database, const char *data, size_t size, bool copy)
{
	check(database, sqlite3_bind_text64(database->current, ++database->bound, data, size,
					    copy ? SQLITE_TRANSIENT : SQLITE_STATIC, SQLITE_UTF8));
}

void bind_string(struct database *database, const char *string)
{
	AUTO_BUFFER struct buffer valid = {0};

	if (!string) {
		bind_null(database);
		return;
	}
	escape_utf8(&valid, string, strlen(string));
	bind_bytes(database, buffer_string(&valid), valid.size, true);
}

void bind_cell(struct database *database, const struct export_row *row, enum column_id column)
{
	const struct row_cell *cell = &row->cells[column];

	if (!cell->filled)
		bind_null(database);
	else if (columns[column].type == TYPE_INTEGER)
		bind_number(database, cell->number);
	else
		bind_bytes(database, cell_text(row, column), cell->size, false);
}

int64_t statement_run(struct database *database)
{
	if (database->failed)
		return NONE;
	check(database, sqlite3_step(database->current));
	sqlite3_reset(database->current);
	return sqlite3_last_insert_rowid(database->connection);
}
