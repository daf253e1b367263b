/* Names under which the files of two runs can be matched, whatever their pids and random parts. */
#pragma once

#include "analyze/rows.h"
#include "event/sink.h"

/* What one trace says about its names. Zero-initialise it. */
struct names {
	struct row_table pids;		  /* as text */
	struct row_table temporary;	  /* paths made in the way of mkstemp and mkdtemp */
	struct known_name *paths, *words; /* they point into the result's keys */
	struct arena arena;
	const char *cwd;
};

/* A sink that gathers the pids and the temporary files. */
struct sink *names_sink_new(struct names *names) NEVER_NULL;
/* Adds the finished analysis's paths. It borrows them, and the result's `cwd`. */
void names_learn(struct names *names, const struct analysis_result *result);
void names_deinit(struct names *names);

/* `path` with PID for pids and * for random parts, of those that the other trace lacks. */
struct text *names_generalize(const struct names *own, const struct names *other,
			      const struct text *path) NEVER_NULL;
