/* A tracing run from its set-up to its last event: what starting a command and attaching share. */
#pragma once

#include <sys/utsname.h>

#include "capture/core/tracer.h"
#include "capture/session/client.h"
#include "capture/session/closing.h"

struct tracing_run {
	struct tracer tracer;
	struct capture_client *client;
	struct closing closing;
	struct statistics statistics; /* as they were when the trace ended */
	struct timer end_of_duration;
	struct utsname machine; /* the header points to these two */
	struct text *cwd;
	bool failed;	/* the tracer or the sink has */
	bool cut_short; /* the trace is not to be called whole */
	int verdict;
};

static inline struct tracing_run *run_of(struct tracer *tracer)
{
	return container_of(tracer, struct tracing_run, tracer);
}

/* Sets up traps, the engine and extensions. -1 after printing why; deinit either way. */
int run_init(struct tracing_run *run, const struct capture_options *options,
	     struct capture_client *client, bool has_filter);
void run_deinit(struct tracing_run *run);

/* In the process that traces: opens the sink. -1 after printing why. */
int run_open(struct tracer *tracer);
/* Sends the header. Events before it are dropped. */
void run_start(struct tracer *tracer, pid_t pid, const char *const *command);
/* Ends the open calls, and sends the end. Tasks may linger afterwards. */
void run_end_trace(struct tracer *tracer);
/* Then closes the outputs and prints the notes. Another thread may serve stops meanwhile. */
void run_close_outputs(struct tracer *tracer);
/* Both, for a tracer that has let go of its tasks. */
void run_finish(struct tracer *tracer);

/* Acts on SIGUSR1 and SIGUSR2; false for any other signal. */
bool run_control(struct tracer *tracer, int signal);

static inline bool signal_ends_trace(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}
