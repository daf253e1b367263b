#include "capture/core/tracer.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "capture/core/calls.h"
#include "capture/session/calibrate.h"
#include "capture/stops/lifecycle.h"
#include "tracee/proc.h"

static int (*const extension_inits[])(struct tracer *tracer) = {
	stacks_init, probes_init, inject_init, async_init, recorder_init,
};

int tracer_init(struct tracer *tracer, const struct capture_options *options,
		struct capture_client *client, bool has_filter)
{
	*tracer = (struct tracer){
		.options = options,
		.client = client,
		.has_filter = has_filter,
		.model.wants_endpoints = options->endpoints,
		.tag = text_from(options->tag),
		.paused = options->paused,
	};
	waiter_init(&tracer->waiter);
	traps_init(&tracer->traps, &options->calls, options->endpoints);
	for (size_t i = 0; i < ARRAY_SIZE(extension_inits); i++)
		if (extension_inits[i](tracer) < 0)
			return -1;
	return 0;
}

void tracer_deinit(struct tracer *tracer)
{
	lifecycle_forget_all(tracer);
	calls_deinit(tracer);
	EACH_EXTENSION(tracer, free);
	waiter_deinit(&tracer->waiter);
	model_deinit(&tracer->model);
	mounts_clear(&tracer->mounts);
	text_unref(tracer->cwd);
	text_unref(tracer->tag);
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

int tracer_open(struct tracer *tracer)
{
	struct rlimit files;

	tracer->sink = open_sink(tracer->client);
	if (!tracer->sink)
		return -1;
	/* If this fails, whatever runs out of fds will say so. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	if (tracer->options->calibrate)
		tracer->run.stop_cost = calibrate_stop_cost();
	tracer->now = tracer->paused_at = tracer->start = clock_now();
	tracer->run.start = clock_read(CLOCK_REALTIME);
	return 0;
}

static uint32_t run_flags(const struct tracer *tracer)
{
	const struct capture_options *options = tracer->options;

	return (options->follow ? RUN_FOLLOW : 0) | (options->command ? 0 : RUN_ATTACHED) |
	       (options->stacks ? RUN_STACKS : 0) | (options->filtered ? RUN_FILTERED : 0) |
	       (tracer->extensions[EXTENSION_RECORDER] ? RUN_FAST : 0);
}

static void on_end_of_duration(struct timer *timer)
{
	container_of(timer, struct tracer, end_of_duration)->ending = true;
}

void tracer_start(struct tracer *tracer, pid_t pid, const char *const *command)
{
	static const char *const nothing[] = {NULL};
	struct run *run = &tracer->run;
	time_t seconds = run->start / SECOND;
	struct tm local;

	if (uname(&tracer->machine) < 0)
		tracer->machine = (struct utsname){0};
	tracer->cwd = proc_link(pid, "cwd");
	run->utc_offset = localtime_r(&seconds, &local) ? (int32_t)local.tm_gmtoff : 0;
	run->version = PACKAGE_VERSION;
	run->host = tracer->machine.nodename;
	run->kernel = tracer->machine.release;
	run->cwd = tracer->cwd ? tracer->cwd->data : "";
	run->command = command;
	run->options = tracer->options->arguments ? tracer->options->arguments : nothing;
	run->arch = ARCH_NATIVE;
	run->pid = pid;
	run->rank = capture_rank();
	run->flags = run_flags(tracer);
	run->string_limit = tracer->options->string_limit;

	struct event header = tracer_event(tracer, NULL, EVENT_HEADER, tracer->start);

	tracer->started = true;
	if (tracer->options->duration)
		timer_set(&tracer->timers, &tracer->end_of_duration,
			  clock_now() + tracer->options->duration, on_end_of_duration);
	tracer_emit(tracer, &header);
}

struct event tracer_event(const struct tracer *tracer, const struct task *task,
			  enum event_type type, int64_t time)
{
	return (struct event){
		.type = type,
		.run = &tracer->run,
		.ts = time - tracer->start,
		.pid = task ? task->process->pid : 0,
		.tid = task ? task->tid : 0,
		.cpu = NONE,
		.comm = task ? task->comm : NULL,
		.tag = !task	   ? NULL
		       : task->tag ? task->tag
				   : tracer->tag,
	};
}

/* A failed output must not disturb the command: the trace ends, and the command runs on. */
static void check_sink(struct tracer *tracer, int result)
{
	if (result == 0)
		return;
	tracer->failed = true;
	tracer->sink->finish(tracer->sink);
	tracer->sink = NULL;
	tracer->ending = true;
}

void tracer_emit(struct tracer *tracer, const struct event *event)
{
	bool is_activity =
		event_is_call(event) || event->type == EVENT_SIGNAL || event->type == EVENT_PROBE;

	if (!tracer->sink || !tracer->started || (tracer->paused && is_activity))
		return;
	tracer->statistics.events++;
	tracer->statistics.calls += event->type == EVENT_CALL;
	tracer->statistics.gaps += event->type == EVENT_GAP;
	check_sink(tracer, tracer->sink->write(tracer->sink, event));
}

void tracer_emit_gap(struct tracer *tracer, const struct task *task, struct gap_event gap)
{
	struct event event = tracer_event(tracer, task, EVENT_GAP, tracer->now);

	event.gap = gap;
	tracer_emit(tracer, &event);
}

void tracer_flush(struct tracer *tracer, enum flush_reason reason)
{
	if (tracer->sink && tracer->started)
		check_sink(tracer, sink_flush(tracer->sink, reason));
}

bool tracer_may_hang(void *context, pid_t tid, uint64_t device)
{
	struct tracer *tracer = context;
	AUTO_TEXT struct text *fstype =
		tracer->serves_fuse ? mounts_fstype(&tracer->mounts, tid, 0, device) : NULL;

	return fstype_is_fuse(fstype);
}

static void end_pause(struct tracer *tracer)
{
	tracer->paused = false;
	tracer_emit_gap(tracer, NULL,
			(struct gap_event){GAP_PAUSED, "recording was paused", NONE,
					   tracer->now - tracer->paused_at});
}

bool tracer_control(struct tracer *tracer, int signal)
{
	if (signal != SIGUSR1 && signal != SIGUSR2)
		return false;
	/* What extensions have buffered happened before the signal. */
	EACH_EXTENSION(tracer, tick);
	if (signal == SIGUSR1) {
		tracer_flush(tracer, FLUSH_ROTATE);
		return true;
	}
	if (tracer->paused) {
		end_pause(tracer);
	} else {
		tracer->paused = true;
		tracer->paused_at = tracer->now;
	}
	if (!tracer->options->quiet && tracer->sink)
		notice("recording %s", tracer->paused ? "paused" : "resumed");
	return true;
}

static void print_statistics(const struct tracer *tracer)
{
	const struct statistics *counts = &tracer->statistics;
	struct rusage usage = {0};

	getrusage(RUSAGE_SELF, &usage);
	notice("%" PRIu64 " stops (%" PRIu64 " on calls), %" PRIu64 " events (%" PRIu64
	       " calls), %" PRIu64 " gaps",
	       counts->stops, counts->call_stops, counts->events, counts->calls, counts->gaps);
	if (tracer->extensions[EXTENSION_RECORDER])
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

	if (tracer->why_no_recorder != STOP_UNKNOWN)
		return tracer->why_no_recorder;
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++)
		if (counts[reason] > counts[leading])
			leading = reason;
	return leading;
}

static void send_end(struct tracer *tracer)
{
	struct event end = tracer_event(tracer, NULL, EVENT_END, tracer->now);

	end.end.children_left_out = tracer->statistics.children_left_out;
	end.end.stop_reason = leading_stop_reason(tracer);
	if (!tracer->cut_short)
		tracer_emit(tracer, &end);
}

static void print_notes(const struct tracer *tracer)
{
	uint64_t left_out = tracer->statistics.children_left_out;

	if (left_out && !tracer->options->quiet)
		notice("%" PRIu64 " child process%s left out; add -f to include %s", left_out,
		       left_out == 1 ? " was" : "es were", left_out == 1 ? "it" : "them");
	if (tracer->options->stats)
		print_statistics(tracer);
}

void tracer_finish(struct tracer *tracer)
{
	EACH_EXTENSION(tracer, finish);
	tracer->now = clock_now();
	timer_cancel(&tracer->timers, &tracer->end_of_duration);
	for (struct task *task = tracer->tasks; task; task = task->hh.next) {
		calls_abandon(task);
		task->reported = task->modelled = false;
	}
	if (tracer->paused)
		end_pause(tracer);
	send_end(tracer);
	if (tracer->sink && tracer->sink->finish(tracer->sink) < 0)
		tracer->failed = true;
	tracer->sink = NULL;
	/* An output that has failed only now must not end the care of the tasks that linger. */
	tracer->ending = false;
	if (!tracer->started)
		return;
	if (!tracer->failed && tracer->client->verdict)
		tracer->verdict = tracer->client->verdict(tracer->client);
	print_notes(tracer);
}
