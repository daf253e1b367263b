/* Which report to write, and how it looks. */
#pragma once

#include "analyze/result.h"

enum report_form {
	REPORT_TEXT,
	REPORT_JSON,
	REPORT_INTERVALS_ONLY,
};

struct report_style {
	enum report_form form;
	enum dimension by;
	bool overview;	/* findings first, and only the main columns */
	bool processes; /* the process tree, in place of the findings and the table */
	size_t limit;
	int64_t interval; /* of the summaries along the way; 0 for none */
	bool live;	  /* the intervals also end while no event comes */
	bool always_color, never_color;
};
