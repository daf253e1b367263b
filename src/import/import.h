/* A source that reads the output of strace: one file or pipe, or the files of strace -ff. */
#pragma once

#include "event/sink.h"
#include "import/log_names.h"

struct import_options {
	bool quiet;   /* do not say what the log lacks */
	bool trusted; /* the user vouches that a log without a seek is whole */
	/* Called now and then with the bytes read; may be NULL. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *progress_context;
};

struct import_facts {
	const char *name; /* of the first file */
	uint64_t files, lines, size;
	uint64_t lost_calls;
};

struct import;

/* Takes over the names, and checks that there are calls. NULL after printing why. */
struct import *import_open(struct log_names *names, const struct import_options *options);
/* Whether `path` is one of the log's files, under any name. "-" is standard output. */
bool import_reads(const struct import *import, const char *path);
/* Sends every event to the sink, which the caller finishes before closing. Returns a status. */
int import_run(struct import *import, struct sink *sink);
/* After the run: says which lines were not understood, and what the log lacks. */
void import_explain(const struct import *import);
const struct import_facts *import_facts(const struct import *import);
void import_close(struct import *import);
