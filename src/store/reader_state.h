/* Internal to the trace reader: the state that its sources and recordings share. */
#pragma once

#include <zstd.h>

#include "store/catalog.h"
#include "store/schema.h"

struct trace_reader {
	struct read_options options;
	struct catalog catalog;
	struct schema schema;
	ZSTD_DCtx *zstd;
	struct sink *sink;
	struct event_source *sources;
	size_t source_count;
	struct recording *recordings;
	size_t recording_count;
	struct recording **run_recordings; /* by the index of each run sent to the sink */
	size_t run_count, run_capacity;
	int64_t base; /* the wall-clock time that events count from */
	bool merged;
	bool damaged;
	uint64_t bytes_read;
};
