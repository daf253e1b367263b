/* What an analysis gives to those who print or compare it. */
#pragma once

#include "analyze/histogram.h"
#include "base/buffer.h"
#include "event/event.h"

enum dimension {
	BY_FILE,
	BY_DIR,
	BY_PROCESS,
	BY_THREAD,
	BY_CALL,
	BY_SITE,
	BY_FSTYPE,
	BY_TAG,
	BY_PEER,
	BY_PROGRAM,
	DIMENSION_COUNT,
};

enum { ALL_DIMENSIONS = (1 << DIMENSION_COUNT) - 1 };

/* What a call's time was spent on. */
enum activity {
	ACTIVITY_FILE,	  /* the program's own I/O on files and directories */
	ACTIVITY_WAIT,	  /* pipes, sockets, terminals, poll */
	ACTIVITY_OTHER,	  /* calls on no known file */
	ACTIVITY_STARTUP, /* the loader's and the runtime's files */
	ACTIVITY_COUNT,
};

struct counters {
	int64_t calls, errors, time;
	int64_t wait_time; /* the part of `time` that is ACTIVITY_WAIT */
	int64_t reads, writes, bytes_read, bytes_written; /* a copy is a read and a write */
	int64_t opens, syncs;
	int64_t maps, bytes_mapped;	 /* the I/O through a mapping is not seen */
	int64_t placed, sequential;	 /* transfers at a known offset; those that followed on */
	int64_t disk_read, major_faults; /* known only if the result `has_usage` */
};

struct errno_count {
	int error;
	int64_t count;
};

/* What few rows have. */
struct row_details {
	struct errno_count *errnos; /* the commonest first */
	size_t errno_count;
	struct histogram replies; /* under BY_PEER: nanoseconds from a request to its reply */
	int64_t clients;	  /* under BY_PEER: connections that the program accepted there */
	int64_t processes, lifetime, cpu; /* under BY_PROGRAM */
	int64_t files;			  /* in a row that stands for several */
};

struct row {
	struct text *key; /* never NULL; a reference does not make it outlive the analysis */
	struct counters counters;
	struct histogram latency; /* nanoseconds */
	struct histogram sizes;	  /* the bytes that each transfer moved */
	enum activity activity;	  /* the lowest of its calls' */
	/* Under BY_FILE, where known. */
	enum file_kind kind;
	struct text *fstype;
	struct text *endpoint; /* a socket's */
	struct text *comm;     /* the first program that used it */
	/* Under BY_SITE, where known. */
	const struct frame *site;
	struct row_details *details; /* or NULL */
	bool deleted;		     /* under BY_FILE: it was used after it had lost its name */
};

struct finding {
	const char *id;		  /* "small-writes" */
	struct text *path;	  /* the file with the most calls; NULL if there is none */
	int64_t files;		  /* how many it covers */
	const struct frame *site; /* NULL without stacks */
	struct text *via;	  /* or NULL */
	struct text *comm;	  /* or NULL */
	int64_t calls, time, bytes;
	int64_t saving; /* the time that following the advice would save */
	/* These quote paths and symbols as they are: escape them for the output. */
	char *evidence, *advice;
	char *where;	   /* "log_line (log.c:31)", "dd+0x5a3b", or the program's name */
	char *cause;	   /* identifies it across runs, together with `path` if `per_file` */
	bool is_wait;	   /* single long waits, not a habit that repeats */
	bool always_shown; /* its harm is not its time */
	bool per_file;	   /* `path` is part of the cause */
};

/* The queue of io_uring and AIO requests, at the submissions within one slice of time. */
struct depth_slice {
	int64_t requests, depth_sum;
	uint32_t max;
};

enum { DEPTH_SLICES = 128 };

struct queue_depth {
	int64_t requests; /* 0 if the run had none */
	int64_t step;	  /* slice i starts at i * step */
	size_t count;
	struct depth_slice slices[DEPTH_SLICES];
};

/* How a process ended. */
struct ending {
	bool known; /* false while it runs, and if the trace does not say */
	int status; /* meaningful when `signal` is 0 */
	int signal;
};

static inline bool ending_is_failure(const struct ending *ending)
{
	return ending->known && (ending->status || ending->signal);
}

enum account_part {
	PART_CPU,
	PART_FILE,
	PART_PEER,
	PART_LOCK,
	PART_IDLE,
	PART_TRACING,
	PART_UNKNOWN,
	PART_COUNT,
};

struct process_node {
	pid_t pid, parent;    /* `parent` is 0 if it was not traced */
	size_t depth;	      /* in the tree, from 0 */
	struct text *program; /* the executable's path, or else the process's name; may be NULL */
	struct text *argv;    /* each word ends with a NUL; NULL if unknown */
	struct text *title;   /* what it wrote over its arguments, or NULL */
	int64_t start, dur;
	int64_t cpu; /* of its own threads; known only if the result `has_usage` */
	bool has_children;
	struct ending ending;
};

/* A likely cause of the command's failure. */
struct likely_cause {
	const struct text
		*path; /* an address too, or a name that was in none of `places`; or NULL */
	int error;
	const char *call;
	/* These quote paths and symbols as they are: escape them for the output. */
	char *why;
	char *where;		  /* as a finding's; NULL without stacks */
	const struct frame *site; /* or NULL */
	pid_t pid;
	const struct text *comm; /* or NULL */
	struct text *const *places;
	size_t place_count;
};

enum { CAUSES_MAX = 3 };

struct diagnosis {
	bool applies; /* the command has failed, and not by being told to end */
	struct likely_cause causes[CAUSES_MAX]; /* the likeliest first */
	size_t count;
	char *last_line; /* of standard error, not escaped; or NULL */
};

enum { LONGEST_STEPS = 3 };

/* It belongs to the analysis, and needs no source to stay open. */
struct analysis_result {
	/* Of the first run. */
	char *command, *host, *cwd;
	int64_t start, stop_cost;

	struct ending ending; /* of the command; of the first that failed, if there are several */
	size_t runs, processes, threads;
	bool has_stacks;
	bool untimed;	 /* no call has a duration, as in some strace logs: all times are unknown */
	int64_t wall;	 /* from the start to the last event */
	int64_t removed; /* the stop cost that was taken out of the times */
	int64_t noise; /* the mean time of calls that do no I/O, if it shows a busy machine; or 0 */
	int64_t run_time; /* the sum of every run's own wall time */
	struct row totals;
	struct counters activities[ACTIVITY_COUNT];
	/* By activity, then by falling time, waiting aside. Empty for a dimension that was not
	 * asked for. */
	struct row_list {
		struct row **items;
		size_t count;
	} rows[DIMENSION_COUNT];
	struct finding *findings; /* by falling time */
	size_t finding_count;
	char **warnings; /* gaps, and whatever else makes the figures incomplete; not escaped */
	size_t warning_count;
	bool lacks_calls; /* through a gap, a filter, a missing end, or children left out */
	struct queue_depth queue;

	bool has_usage;		     /* the trace has CPU times, faults and bytes from storage */
	int64_t account[PART_COUNT]; /* these add up to `wall` */
	int64_t interference;	     /* of that, what tracing and a busy machine have added */
	/* Sentences that quote names as they are: escape them for the output. */
	char *verdict;
	bool is_hung;	  /* the verdict tells of a deadlock or of state D, not of the account */
	char *bottleneck; /* of a pipeline; or NULL */
	/* BY_FILE, with many files of one directory and extension as one row. */
	struct row_list folded_files;
	struct process_node **tree; /* each process comes before its children */
	size_t tree_size;
	/* Of the processes that started none themselves; NULL where there are fewer. */
	const struct process_node *longest_steps[LONGEST_STEPS];

	struct diagnosis diagnosis;
	const struct net_effect *files; /* NULL unless it was asked for */
	const struct hangs *hangs;	/* see analyze/hangs.h */
};

/* "file", "dir" ... */
const char *dimension_name(enum dimension dimension);
/* "file", "wait", "other", "startup" */
const char *activity_name(enum activity activity);
/* "cpu", "file" ... */
const char *account_part_name(enum account_part part);
