/* What the user has chosen to see, and the keys that change it. */
#pragma once

#include "base/util.h"

enum live_source { LIVE_COMMAND, LIVE_ATTACHED, LIVE_SAVED, LIVE_GROWING };

struct live_settings {
	enum live_source source;
	bool color;
};

enum live_tab { TAB_FILES, TAB_PEERS, TAB_PROCESSES, TAB_SITES, TAB_FINDINGS, TAB_COUNT };

/* In the order in which `s` sorts by them. */
enum live_column {
	LIVE_TIME,
	LIVE_CALLS,
	LIVE_READ,
	LIVE_WRITTEN,
	LIVE_ERRORS,
	LIVE_P50,
	LIVE_P99,
	LIVE_MAX,
	LIVE_NAME,
	LIVE_COLUMN_COUNT,
};

enum live_page { PAGE_TABLE, PAGE_ROW, PAGE_HELP };

/* Keys that are not a byte. */
enum live_key {
	PRESS_NONE = -1,
	PRESS_ESCAPE = 27,
	PRESS_UP = 0x100,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACKSPACE,
	PRESS_OTHER,
};

/* Which rows a table has, and in what order. */
struct live_query {
	enum live_tab tab;
	enum live_column sort;
	bool reversed;
	bool whole_run; /* or else the last seconds */
	char filter[128];
};

/* It goes to a snapshot as it is, and comes back fitted to what there is to show. */
struct live_state {
	struct live_query query;
	enum live_page page;
	int width, height;
	int64_t cursor, top; /* in the table */
	int64_t scroll;	     /* in the other pages */
	bool typing;	     /* keys go to the filter */
	bool paused;

	/* Set by the snapshot. */
	uint64_t chosen; /* identifies the row under the cursor, which PAGE_ROW shows; or 0 */
	int body_height;
	bool final;   /* no later snapshot would differ */
	int64_t cost; /* the CPU time that it has used */
};

/* False if the key quits. */
bool live_state_press(struct live_state *state, int key);
