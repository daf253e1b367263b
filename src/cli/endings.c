#include "cli/endings.h"

#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"

struct live_process {
	pid_t pid;
	UT_hash_handle hh;
};

struct ending_sink {
	struct sink sink;
	struct sink *next;
	const struct options *options;
	uint64_t calls;
	bool is_whole; /* the run's last event has come */
	bool failed;
	struct live_process *processes;
};

static struct ending_sink *ending_of(struct sink *sink)
{
	return container_of(sink, struct ending_sink, sink);
}

static int pass_on(struct sink *sink, const struct event *event)
{
	struct ending_sink *ending = ending_of(sink);

	ending->is_whole |= event->type == EVENT_END;
	ending->failed |= ending->next->write(ending->next, event) < 0;
	return ending->failed ? -1 : 0;
}

static int flush(struct sink *sink, enum flush_reason reason)
{
	struct ending_sink *ending = ending_of(sink);

	ending->failed |= sink_flush(ending->next, reason) < 0;
	return ending->failed ? -1 : 0;
}

static int finish(struct sink *sink)
{
	AUTO_FREE struct ending_sink *ending = ending_of(sink);

	return ending->next->finish(ending->next);
}

static struct sink *wrap(const struct options *options, struct sink *next, struct sink functions)
{
	struct ending_sink *ending = NEW(struct ending_sink);

	*ending = (struct ending_sink){.sink = functions, .next = next, .options = options};
	return &ending->sink;
}

static int write_until_limit(struct sink *sink, const struct event *event)
{
	struct ending_sink *ending = ending_of(sink);
	const struct options *options = ending->options;

	if (ending->is_whole)
		return 0;
	if (pass_on(sink, event) < 0)
		return -1;
	if (event->type != EVENT_CALL || ++ending->calls < options->call_limit)
		return 0;

	const struct event end = {
		.type = EVENT_END, .run = event->run, .ts = event_time(event), .cpu = NONE};

	if (pass_on(sink, &end) < 0)
		return -1;
	/* The tracer then ends the trace, and closes the outputs when that holds no task. */
	if (kill(getpid(), SIGTERM) < 0)
		return fail("cannot end the trace: %m; press Ctrl-C");
	return 0;
}

static int finish_at_limit(struct sink *sink)
{
	const struct options *options = ending_of(sink)->options;
	bool is_reached = ending_of(sink)->calls >= options->call_limit;

	if (finish(sink) < 0)
		return -1;
	if (is_reached && !options->capture.quiet)
		notice("stopped tracing after %u calls, as --syscall-limit says",
		       options->call_limit);
	return 0;
}

struct sink *with_call_limit(const struct options *options, struct sink *next)
{
	if (!options->call_limit)
		return next;
	return wrap(options, next, (struct sink){write_until_limit, flush, finish_at_limit});
}

static int write_and_list(struct sink *sink, const struct event *event)
{
	struct ending_sink *ending = ending_of(sink);
	struct live_process *process;

	if (event->type == EVENT_SPAWN && !(event->spawn.flags & SPAWN_THREAD) &&
	    event->run->flags & RUN_FOLLOW) {
		process = NEW(struct live_process);
		process->pid = event->spawn.pid;
		HASH_ADD_INT(ending->processes, pid, process);
	} else if (event->type == EVENT_EXIT) {
		HASH_FIND_INT(ending->processes, &event->tid, process);
		if (process)
			HASH_DEL(ending->processes, process);
		free(process);
	}
	return pass_on(sink, event);
}

/*
 * The command itself dies with iotrace anyway. The pids are still those of the listed
 * processes, since a tracee is not reaped before its tracer has seen it end.
 */
static int kill_and_finish(struct sink *sink)
{
	struct ending_sink *ending = ending_of(sink);

	for (const struct live_process *process = ending->processes;
	     process && !ending->is_whole && !ending->failed; process = process->hh.next)
		if (kill(process->pid, SIGKILL) < 0)
			notice("cannot kill %d: %m; end it yourself", process->pid);
	HASH_RELEASE(ending->processes, free);
	return finish(sink);
}

struct sink *with_kill_on_exit(const struct options *options, struct sink *next)
{
	if (!options->kill_on_exit)
		return next;
	return wrap(options, next, (struct sink){write_and_list, flush, kill_and_finish});
}

static int finish_and_tell(struct sink *sink)
{
	struct path_filter *paths = ending_of(sink)->options->filter.paths;
	bool is_whole = ending_of(sink)->is_whole;
	int result = finish(sink);

	if (is_whole)
		path_filter_tell_unmatched(paths);
	return result;
}

struct sink *with_path_notices(const struct options *options, struct sink *next)
{
	if (!options->filter.paths || options->capture.quiet)
		return next;
	return wrap(options, next, (struct sink){pass_on, flush, finish_and_tell});
}
