#include "capture/session/run.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "capture/core/calls.h"
#include "capture/core/side_effects.h"
#include "capture/core/stop_view.h"
#include "capture/session/calibrate.h"
#include "capture/session/rank.h"
#include "capture/session/terminal.h"
#include "capture/stops/lifecycle.h"
#include "tracee/proc.h"

static int (*const extension_inits[])(struct tracer *tracer) = {
	stacks_init,   probes_init,  inject_init,  async_init,
	recorder_init, account_init, failure_init, hangs_init,
};

int run_init(struct tracing_run *run, const struct capture_options *options,
	     struct capture_client *client, bool has_filter)
{
	struct tracer *tracer = &run->tracer;

	run->client = client;
	*tracer = (struct tracer){
		.options = options,
		.has_filter = has_filter,
		.stop_view = &stop_view,
		.pipeline.model.wants_endpoints = options->endpoints,
		.pipeline.emitter.tag = text_from(options->tag),
		.pipeline.emitter.paused = options->paused,
		.pipeline.string_limit = options->string_limit,
		.pipeline.ended = side_effects_of,
	};
	waiter_init(&tracer->loop.waiter);
	traps_init(&tracer->traps, &options->calls, options->endpoints);
	for (enum call_id id = 0; options->anonymous_maps && id < CALL_COUNT; id++)
		if (options->calls.has[id])
			traps_add(&tracer->traps, id);
	for (size_t i = 0; i < ARRAY_SIZE(extension_inits); i++)
		if (extension_inits[i](tracer) < 0)
			return -1;
	return terminal_init(tracer, client);
}

void run_deinit(struct tracing_run *run)
{
	struct tracer *tracer = &run->tracer;

	lifecycle_forget_all(tracer);
	EACH_EXTENSION(tracer, free);
	waiter_deinit(&tracer->loop.waiter);
	pipeline_deinit(&tracer->pipeline);
	mounts_clear(&tracer->mounts);
	text_unref(run->cwd);
}

static void check_for_end(int alarm)
{
	sigset_t pending;

	sigpending(&pending);
	for (int signal = 1; signal < NSIG; signal++)
		if (signal_ends_trace(signal) && sigismember(&pending, signal))
			sigaction(alarm, &(struct sigaction){.sa_handler = check_for_end}, NULL);
}

/* Opening a FIFO waits for a reader. A signal that ends the trace makes that fail with EINTR. */
static struct sink *open_sink(struct capture_client *client)
{
	static const struct itimerval often = {{0, 100000}, {0, 100000}};
	static const struct itimerval never;
	sigset_t alarm;

	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = check_for_end, .sa_flags = SA_RESTART},
		  NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);

	struct sink *sink = client->open(client);

	setitimer(ITIMER_REAL, &never, NULL);
	sigprocmask(SIG_BLOCK, &alarm, NULL);
	return sink;
}

int run_open(struct tracer *tracer)
{
	struct emitter *emitter = &tracer->pipeline.emitter;
	struct sink *outputs = open_sink(run_of(tracer)->client);
	struct rlimit files;

	if (!outputs)
		return -1;
	emitter->sink = closing_init(&run_of(tracer)->closing, outputs);
	/* If this fails, whatever runs out of fds will say so. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	if (tracer->options->calibrate)
		emitter->run.stop_cost = calibrate_stop_cost();
	emitter->paused_at = emitter->start = tracer_read_clock(tracer);
	emitter->run.start = clock_read(CLOCK_REALTIME);
	return 0;
}

static uint32_t run_flags(const struct tracer *tracer)
{
	const struct capture_options *options = tracer->options;

	return (options->follow ? RUN_FOLLOW : 0) | (options->command ? 0 : RUN_ATTACHED) |
	       (options->stacks ? RUN_STACKS : 0) | (options->filtered ? RUN_FILTERED : 0) |
	       (tracer->statistics.why_no_recorder == STOP_UNKNOWN ? RUN_FAST : 0);
}

static void on_end_of_duration(struct timer *timer)
{
	container_of(timer, struct tracing_run, end_of_duration)->tracer.loop.ending = true;
}

void run_start(struct tracer *tracer, pid_t pid, const char *const *command)
{
	static const char *const nothing[] = {NULL};
	struct tracing_run *tracing = run_of(tracer);
	struct run *run = &tracer->pipeline.emitter.run;
	time_t seconds = run->start / SECOND;
	struct tm local;

	if (uname(&tracing->machine) < 0)
		tracing->machine = (struct utsname){0};
	tracing->cwd = proc_link(pid, "cwd");
	run->utc_offset = localtime_r(&seconds, &local) ? (int32_t)local.tm_gmtoff : 0;
	run->version = PACKAGE_VERSION;
	run->host = tracing->machine.nodename;
	run->kernel = tracing->machine.release;
	run->cwd = tracing->cwd ? tracing->cwd->data : "";
	run->command = command;
	run->options = tracer->options->arguments ? tracer->options->arguments : nothing;
	run->arch = ARCH_NATIVE;
	run->pid = pid;
	run->rank = capture_rank();
	run->flags = run_flags(tracer);
	run->string_limit = tracer->options->string_limit;
	if (tracer->options->duration)
		timer_set(&tracer->timers, &tracing->end_of_duration,
			  clock_now() + tracer->options->duration, on_end_of_duration);
	emitter_start(&tracer->pipeline.emitter);
}

bool run_control(struct tracer *tracer, int signal)
{
	struct emitter *emitter = &tracer->pipeline.emitter;

	if (signal != SIGUSR1 && signal != SIGUSR2)
		return false;
	/* What is buffered happened before the signal. */
	TELL_ENGINE(tracer, flush);
	EACH_EXTENSION(tracer, tick);
	if (signal == SIGUSR1) {
		emitter_flush(emitter, FLUSH_ROTATE);
		return true;
	}
	emitter_set_paused(emitter, !emitter->paused, tracer->now);
	if (!tracer->options->quiet && emitter->sink)
		notice("recording %s", emitter->paused ? "paused" : "resumed");
	return true;
}

static void print_statistics(const struct tracing_run *run)
{
	const struct tracer *tracer = &run->tracer;
	const struct event_counts *counts = &tracer->pipeline.emitter.counts;
	struct rusage usage = {0};

	getrusage(RUSAGE_SELF, &usage);
	notice("%" PRIu64 " stops (%" PRIu64 " on calls), %" PRIu64 " events (%" PRIu64
	       " calls), %" PRIu64 " gaps",
	       run->statistics.stops, run->statistics.call_stops, counts->events, counts->calls,
	       counts->gaps);
	if (tracer->statistics.why_no_recorder == STOP_UNKNOWN)
		notice("%" PRIu64 " calls (%.1f%%) ran without a stop", counts->calls_without_stop,
		       100.0 * (double)counts->calls_without_stop / (double)MAX(counts->calls, 1U));
	notice("the tracer used %s of CPU time and %s of memory",
	       show_time(clock_read(CLOCK_PROCESS_CPUTIME_ID)).text,
	       show_size((uint64_t)usage.ru_maxrss * 1024).text);
}

static enum stop_reason leading_stop_reason(const struct tracer *tracer)
{
	const uint64_t *counts = tracer->statistics.stop_reasons;
	enum stop_reason leading = STOP_UNKNOWN;

	if (tracer->statistics.why_no_recorder != STOP_UNKNOWN)
		return tracer->statistics.why_no_recorder;
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++)
		if (counts[reason] > counts[leading])
			leading = reason;
	return leading;
}

static void print_notes(const struct tracing_run *run)
{
	const struct capture_options *options = run->tracer.options;
	uint64_t left_out = run->statistics.children_left_out;

	if (left_out && !options->quiet)
		notice("%" PRIu64 " child process%s left out; add -f to include %s", left_out,
		       left_out == 1 ? " was" : "es were", left_out == 1 ? "it" : "them");
	if (options->stats)
		print_statistics(run);
}

void run_end_trace(struct tracer *tracer)
{
	struct tracing_run *run = run_of(tracer);
	struct emitter *emitter = &tracer->pipeline.emitter;

	TELL_ENGINE(tracer, finish);
	EACH_EXTENSION(tracer, finish);
	tracer_read_clock(tracer);
	timer_cancel(&tracer->timers, &run->end_of_duration);
	for (struct task *task = tracer->tasks; task; task = task->hh.next) {
		calls_abandon(task);
		task->interest = TASK_IGNORED;
	}

	const struct end_event end = {.children_left_out = tracer->statistics.children_left_out,
				      .stop_reason = leading_stop_reason(tracer)};

	emitter_finish(emitter, run->cut_short ? NULL : &end, tracer->now);
	run->failed |= emitter->sink_failed;
	/* An output that has failed must not end the care of the tasks that linger. */
	emitter->sink_failed = tracer->loop.ending = false;
	run->statistics = tracer->statistics;
}

void run_close_outputs(struct tracer *tracer)
{
	struct tracing_run *run = run_of(tracer);

	run->failed |= closing_finish(&run->closing) < 0;
	if (!tracer->pipeline.emitter.started)
		return;
	if (!run->failed && run->client->verdict)
		run->verdict = run->client->verdict(run->client);
	print_notes(run);
}

void run_finish(struct tracer *tracer)
{
	run_end_trace(tracer);
	run_close_outputs(tracer);
}
