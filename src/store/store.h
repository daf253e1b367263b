/* The binary trace: a sink that writes one, and a source that reads any number. */
#pragma once

#include "event/sink.h"

struct store_options {
	uint64_t rotate_size; /* 0 for no limit */
	int64_t rotate_time;
	unsigned keep; /* parts; 0 keeps all */
	/* Only the caller's thread writes to a pipe or socket, so that a signal can divert it. */
	bool caller_writes_streams;
};

/* NULL after printing why. */
struct sink *store_sink_open(const struct destination *to, const struct store_options *options);

struct read_options {
	bool force;   /* read a file that another user owns */
	bool follow;  /* wait for a growing file's end */
	bool account; /* also send EVENT_ACCOUNT */
	/* Called now and then with the bytes read and their total (0 if unknown); may be NULL. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *progress_context;
	/*
	 * One of the names that the caller has open already, or NULL. To open a FIFO again would be
	 * to wait for another writer. The fd stays the caller's, and may be -1.
	 */
	const char *held_name;
	int held_fd;
};

/* Files, directories and "-", merged by wall-clock time. */
struct trace_reader;

/* Checks every input. NULL after printing why. */
struct trace_reader *trace_reader_open(const char *const *names, size_t count,
				       const struct read_options *options);

/* Whether writing to `path` would destroy or move one of the inputs, under any name. */
bool trace_reader_reads(const struct trace_reader *reader, const char *path);

/*
 * Sends every event to the sink, which the caller finishes before closing the
 * reader. Returns STATUS_OK, STATUS_DAMAGED or STATUS_FAILED.
 */
int trace_reader_run(struct trace_reader *reader, struct sink *sink);
void trace_reader_close(struct trace_reader *reader);

/* What reading has shown of the recording that holds a run. */
struct trace_facts {
	const char *name; /* of its first file */
	uint64_t parts, blocks, size;
	bool damaged;	  /* something is lost, at the end or before */
	bool cut_short;	  /* its writer did not finish it */
	bool starts_late; /* earlier parts were not among the inputs */
	bool ends_early;  /* nor were later ones */
};

/* For a run that the reader has sent. Final once trace_reader_run() has returned. */
const struct trace_facts *trace_reader_facts(const struct trace_reader *reader,
					     const struct run *run);
