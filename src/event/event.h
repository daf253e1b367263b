/*
 * The one thing that sources and sinks share. An event holds everything an
 * output could need, so no sink looks at a tracee or at /proc. It and all that
 * it points to are borrowed for the length of the call; take a reference to
 * keep a text, file or stack.
 *
 * Events come in the order in which they became known (see event_time()): a
 * call comes when it returns. Each run starts with EVENT_HEADER and, if it is
 * whole, ends with EVENT_END. A merge interleaves the events of several runs.
 */
#pragma once

#include <sys/types.h>

#include "event/call.h"
#include "event/fact.h"
#include "event/file.h"
#include "event/stack.h"

/* An fd, count, offset, duration or CPU that does not apply or is unknown. */
enum { NONE = -1 };

enum { PROBE_MAX_ARGS = 12 };

enum run_flag {
	RUN_FOLLOW = 1 << 0, /* child processes are included */
	RUN_ATTACHED = 1 << 1,
	RUN_STACKS = 1 << 2,
	RUN_FAST = 1 << 3,
	RUN_FILTERED = 1 << 4, /* some I/O calls were left out on request */
	RUN_REDACTED_DATA = 1 << 5,
	RUN_REDACTED_NAMES = 1 << 6,
};

/* One tracing session. It lives until its sinks are finished. */
struct run {
	int64_t start;	     /* wall clock, since the epoch */
	int32_t utc_offset;  /* of the recording machine's local time, in seconds */
	const char *version; /* of the iotrace that recorded it */
	const char *host;
	const char *kernel;
	const char *cwd;
	const char *const *command; /* NULL-terminated; with -p, the first process's */
	const char *const *options; /* iotrace's own arguments, NULL-terminated */
	enum arch arch;
	pid_t pid;	       /* the command, or the first process attached */
	int32_t rank;	       /* MPI or Slurm, or NONE */
	uint32_t flags;	       /* enum run_flag */
	uint32_t string_limit; /* -s: no more of a buffer than this was recorded */
	int64_t stop_cost;     /* what the two stops of a call add to its measured `dur` */

	/* Set by the source for this reading; not stored. */
	uint32_t index; /* among the runs that a sink sees, from 0 */
	bool merged;	/* there are several: outputs name the host */
	int64_t shift;	/* already added to each `ts`, which counts from the earliest run's start */
};

/* Bytes copied from the tracee. `data` is NULL if they were not read or not readable. */
struct bytes {
	const uint8_t *data;
	uint32_t size;
};

/* One argument of the row: where i386 splits a value over two registers, it is joined. */
struct arg {
	uint64_t value;	   /* the register. A pointer whose target was copied may be stored as 1 */
	struct bytes in;   /* what it pointed to at entry, encoded as its kind says */
	struct bytes out;  /* ... and at exit */
	struct file *file; /* behind an fd or directory fd (AT_FDCWD too), or named by a path */
};

/* An fd inside an argument's bytes: a pipe's ends, SCM_RIGHTS, a pollfd. */
struct inner_fd {
	int fd;
	struct file *file;
};

/* The file that a call acted on. */
struct subject {
	struct file *file; /* NULL if none or unknown */
	int fd;		   /* or NONE */
	int64_t offset;	   /* where the transfer began, or where a seek ended; or NONE */
};

enum async_kind { ASYNC_NONE, ASYNC_IO_URING, ASYNC_AIO };

enum call_flag {
	CALL_RETURNED = 1 << 0, /* `ret` and `error` are known */
	CALL_INJECTED = 1 << 1,
	CALL_DUR_IS_BOUND = 1 << 2, /* it took at most `dur` */
	CALL_NO_STOP = 1 << 3,	    /* `dur` holds no stop cost */
	CALL_LEFT = 1 << 4,	    /* a signal handler took over, and never went back to it */
	/* Shifted by an index: the source lacks that argument of a call that has not returned. */
	CALL_LACKS_ARG = 1 << 6,
};

struct call_event {
	const struct call *row;
	enum arch arch;
	enum op op;	/* the row's, or what this use of it does: fcntl(F_SETLK) is a lock */
	uint32_t flags; /* enum call_flag */
	int error;	/* errno, or 0 */
	int64_t ret;	/* -1 on failure */
	int64_t dur;	/* or NONE */
	int64_t bytes;	/* really moved, or NONE */
	/*
	 * Bytes that the thread fetched from storage during the call, readahead included; or NONE.
	 * A source takes the growth of the thread's counter (`read_bytes` in /proc/PID/task/TID/io,
	 * or 512 times getrusage()'s ru_inblock) since it last looked. It need look only after a
	 * call that was slow enough to have waited for a disk, and leaves NONE after the others.
	 */
	int64_t disk_read;
	struct subject source; /* `fd`, `path` and `offset` of the outputs */
	struct subject target; /* `fd2` and `path2` */
	struct file *result;   /* behind the fd that it returned */
	struct arg args[CALL_MAX_ARGS];
	const struct inner_fd *inner_fds;
	uint32_t inner_fd_count;
	enum async_kind async;
	uint64_t ip;	/* of the instruction after the call, if -i asked for it; else 0 */
	uint32_t depth; /* requests in flight at its submission, itself included */
};

enum spawn_flag {
	SPAWN_THREAD = 1 << 0,
	SPAWN_SHARES_FDS = 1 << 1,
	SPAWN_SHARES_CWD = 1 << 2,
};

struct spawn_event {
	pid_t pid, tid; /* the child's */
	uint32_t flags; /* enum spawn_flag */
};

/* Comes before the execve call's own event; `comm` is the new one. */
struct exec_event {
	struct text *path;
	pid_t former_tid; /* differs from `tid` when a thread took over its leader's id */
};

/* Of one thread. The process has ended when tid equals pid. */
struct exit_event {
	int status; /* meaningful when `signal` is 0 */
	int signal;
	bool core_dumped;
};

struct signal_event {
	int number;
	int code;			 /* si_code */
	pid_t sender;			 /* si_pid, where the code has one; else 0 */
	uint32_t uid;			 /* likewise */
	int status;			 /* si_status of a SIGCHLD */
	uint64_t addr;			 /* si_addr of a fault */
	bool has_times;			 /* false in a trace of the first release */
	uint64_t user_time, system_time; /* si_utime and si_stime of a SIGCHLD */
	bool stopped;			 /* not a delivery: the signal has stopped the process */
};

struct probe_arg {
	int64_t value;
	struct text *string; /* if one was asked for and could be read */
	bool is_unsigned;
	bool unknown; /* its location could not be read */
};

struct probe_event {
	struct text *provider;
	struct text *name;
	uint32_t arg_count;
	struct probe_arg args[PROBE_MAX_ARGS];
};

/* Traces store these values: only append. */
enum gap_kind {
	GAP_OTHER,
	GAP_DAMAGED,  /* part of a stored trace is unreadable or missing */
	GAP_PAUSED,   /* comes when the pause ends */
	GAP_ASYNC,    /* requests that could not be seen */
	GAP_UNTRACED, /* processes that ran on, or could not be followed */
	GAP_KIND_COUNT,
};

static inline const char *gap_kind_name(enum gap_kind kind)
{
	static const char *const names[GAP_KIND_COUNT] = {
		[GAP_OTHER] = "other", [GAP_DAMAGED] = "damaged",   [GAP_PAUSED] = "paused",
		[GAP_ASYNC] = "async", [GAP_UNTRACED] = "untraced",
	};

	return names[kind < GAP_KIND_COUNT ? kind : GAP_OTHER];
}

struct gap_event {
	enum gap_kind kind;
	const char *reason; /* a sentence for the user: what was lost, and why */
	int64_t count;	    /* of what was lost, or NONE */
	int64_t dur;	    /* of the stretch that ends at `ts`, or NONE */
};

/* Why a call stopped the program, where the recorder would not. Traces store these: only append. */
enum stop_reason {
	STOP_UNKNOWN,
	STOP_CHOSEN,	/* --no-fast, --no-seccomp or IOTRACE_FAST=0 */
	STOP_ATTACHED,	/* -p */
	STOP_INJECTION, /* --inject or --fault */
	STOP_TERMINAL,	/* lines on a terminal keep their order against the program's output */
	STOP_MACHINE,	/* its architecture or clock, no seccomp, or no decoder library */
	STOP_CALL,	/* the recorder does not take this kind of call */
	STOP_COLD,	/* short processes, first calls, new stacks or fds */
	STOP_SITE,	/* no room for a jump */
	STOP_JIT,	/* a stack in JIT code */
	STOP_PROCESS,	/* 32-bit, or with its own filter, limits or root */
	STOP_THREADS,	/* threads that could not be held, or that share an fd */
	STOP_REASON_COUNT,
};

struct end_event {
	uint64_t children_left_out;   /* processes that -f would have added */
	enum stop_reason stop_reason; /* of the most calls that stopped */
};

/* Traces store these values: only append. */
enum account_kind {
	ACCOUNT_ROUND,	/* the threads were watched for `dur`; it belongs to no task */
	ACCOUNT_USAGE,	/* what a thread has used since its last such event, all within `dur` */
	ACCOUNT_WAIT,	/* a poll, select or epoll_wait of `dur`, and the file that ended it */
	ACCOUNT_ARGV,	/* the process's arguments after an exec, or when it was attached */
	ACCOUNT_TITLE,	/* what it has since written over them */
	ACCOUNT_FAULTS, /* `major_faults` of a usage event that were on the mapped file `path` */
	ACCOUNT_FACT,	/* see `fact`; the event may have a stack */
	ACCOUNT_KIND_COUNT,
};

/* A fact for the report's account of the wall time. Its stretch of time ends at `ts`. */
struct account_event {
	enum account_kind kind;
	int64_t dur;
	int64_t running, queued; /* on a CPU, and waiting for one */
	int64_t system;		 /* the part of `running` in the kernel, in steps of 10 ms */
	int64_t held;		 /* an estimate of how long the tracer kept it at stops */
	int64_t in_call;	 /* how long its present call has lasted */
	int64_t major_faults;
	int64_t disk_read;
	enum file_kind file_kind;
	/* "" where there is none, as after a wait that timed out. Never NULL. */
	const char *path, *endpoint;
	struct bytes words; /* the arguments or the title; each word ends with a NUL */
	const struct fact *fact;
};

/* Traces store these values: only append. */
enum event_type {
	EVENT_HEADER, /* see `run` */
	EVENT_CALL,
	/*
	 * A call that has blocked for a while, with what was known at its entry and
	 * `dur` so far. The EVENT_CALL with the same `ts` completes it; a signal
	 * handler's calls may come between the two.
	 */
	EVENT_PENDING,
	EVENT_SPAWN, /* `pid` and `tid` are the parent's */
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_SIGNAL,
	EVENT_PROBE,
	EVENT_GAP,
	EVENT_NAME, /* names a frame's `late_id` */
	EVENT_END,
	/* Only the analysis and binary traces take it: see without_account(). It has no `comm`. */
	EVENT_ACCOUNT,
	EVENT_TYPE_COUNT,
};

struct event {
	enum event_type type;
	const struct run *run;
	int64_t ts;	     /* since the run's start; for a call, its entry */
	pid_t pid, tid;	     /* 0 in an event that belongs to no task */
	int cpu;	     /* NONE: no source records it */
	struct text *comm;   /* or NULL */
	struct text *tag;    /* or NULL */
	struct stack *stack; /* or NULL */
	union {
		struct call_event call; /* EVENT_CALL and EVENT_PENDING */
		struct spawn_event spawn;
		struct exec_event exec;
		struct exit_event exit;
		struct signal_event signal;
		struct probe_event probe;
		struct gap_event gap;
		struct frame name;
		struct end_event end;
		struct account_event account;
	};
};

static inline bool event_is_call(const struct event *event)
{
	return event->type == EVENT_CALL || event->type == EVENT_PENDING;
}

/* NULL unless the event carries one. */
static inline const struct fact *event_fact(const struct event *event)
{
	return event->type == EVENT_ACCOUNT ? event->account.fact : NULL;
}

/* When the event became known. Within a run this rises, but for calls without a `dur`. */
static inline int64_t event_time(const struct event *event)
{
	int64_t dur = event_is_call(event) && event->call.dur > 0 ? event->call.dur : 0;
	int64_t end;

	/* A damaged trace may hold any times. */
	return __builtin_add_overflow(event->ts, dur, &end) ? INT64_MAX : end;
}

/* Whether the program stopped for this call, so that its `dur` holds the stop cost. */
static inline bool call_stopped(const struct call_event *call)
{
	return !(call->flags & CALL_NO_STOP) && call->async == ASYNC_NONE;
}

/* A call's duration without the cost of its stops; 0 if it has none. */
static inline int64_t corrected_time(const struct event *event)
{
	const struct call_event *call = &event->call;
	int64_t cost = call_stopped(call) ? MAX(event->run->stop_cost, 0) : 0;

	return call->dur > cost ? call->dur - cost : 0;
}

/* Whether the call was still blocked when its thread or the trace ended. */
static inline bool call_never_returned(const struct call_event *call)
{
	return call->dur == NONE && !(call->flags & (CALL_RETURNED | CALL_LEFT)) &&
	       call->row->result != RET_NONE && call->async == ASYNC_NONE;
}

/* Sets every field to "unknown". */
static inline void call_event_clear(struct call_event *call, const struct call *row, enum arch arch)
{
	memset(call, 0, sizeof(*call));
	call->row = row;
	call->arch = arch;
	call->op = row->op;
	call->dur = call->bytes = call->disk_read = NONE;
	call->source = call->target = (struct subject){.fd = NONE, .offset = NONE};
}

static inline struct call_event call_event_blank(const struct call *row, enum arch arch)
{
	struct call_event call;

	call_event_clear(&call, row, arch);
	return call;
}
