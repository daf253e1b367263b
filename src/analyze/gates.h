/* --fail-on and --fail-above: the limits that make a report or a comparison fail. */
#pragma once

#include "analyze/compare.h"
#include "base/units.h"

/* A set of findings' ids. Takes a comma list, in which "all" is every id. -1 after printing why. */
int finding_set_parse(unsigned *set, const char *list);
/* Whether the finding is in the set; if so, it says so on stderr, after `adjective`. */
bool finding_set_trips(unsigned set, const struct finding *finding, const char *adjective);

enum metric {
	METRIC_CALLS,
	METRIC_ERRORS,
	METRIC_BYTES,
	METRIC_BYTES_READ,
	METRIC_BYTES_WRITTEN,
	METRIC_READS,
	METRIC_WRITES,
	METRIC_OPENS,
	METRIC_SYNCS,
	METRIC_TIME,
	METRIC_WAIT,
	METRIC_WALL,
	METRIC_COUNT,
};

int64_t metric_value(enum metric metric, const struct analysis_result *result);
struct shown metric_show(enum metric metric, int64_t value);
/* "+12%", "-99.9%", "4.0x", "new"; empty for none. */
struct shown show_change(int64_t before, int64_t after);

/* Whether the commands are known to have ended differently: they did not do the same work. */
bool ending_changed(const struct comparison *comparison);
/* "status 0", "signal 11". */
struct shown show_ending(const struct ending *ending);
/* A changed ending fails every gate. If there is one, it says so on stderr, after `option`. */
bool ending_trips(const struct comparison *comparison, const char *option);

/* How much each total may grow. Zero-initialise it. */
struct growth_limits {
	struct growth_limit {
		bool set, percent;
		double amount;
	} of[METRIC_COUNT];
};

/* Takes "calls=10%,bytes=1M". -1 after printing why. */
int growth_limits_parse(struct growth_limits *limits, const char *list);
/* Whether any is exceeded, or is set while the ending changed; it names each on stderr. */
bool growth_limits_trip(const struct growth_limits *limits, const struct comparison *comparison);
