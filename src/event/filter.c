#include "event/filter.h"

#include "base/clock.h"
#include "base/error.h"

#define DAY (86400 * SECOND)

struct filter {
	struct sink sink;
	struct sink *next;
	struct filter_options options;
	bool drops_io;
	bool has_window;
	int64_t since, until; /* as `ts` */
	int64_t end;	      /* on the wall clock, if a moment counts from it */
	struct held_range {
		const struct run *run; /* of the latest event */
		int64_t first, last;
		bool has_events, starts_late, has_ended, is_judged;
	} held;
	struct run **runs; /* by index: copies that carry RUN_FILTERED */
	size_t run_capacity;
};

bool filter_drops_io(const struct filter_options *options)
{
	struct call_set usual;

	call_set_default(&usual);
	for (int id = 0; options->calls && id < CALL_COUNT; id++)
		if (usual.has[id] && !options->calls->has[id])
			return true;
	return options->paths || options->hidden_outcomes || options->slower_than ||
	       options->since.kind || options->until.kind || options->pids.given ||
	       options->fds.given;
}

/* Wide arithmetic, since a stored trace may give any start. */
static int64_t moment_to_ts(const struct moment *moment, const struct run *run, int64_t end,
			    int64_t unset)
{
	__int128 origin = (__int128)run->start - run->shift;
	__int128 ts = moment->time;

	if (moment->kind == MOMENT_UNSET)
		return unset;
	if (moment->kind == MOMENT_FROM_END)
		ts += end;
	if (moment->kind != MOMENT_ELAPSED)
		ts -= origin;
	if (moment->kind == MOMENT_LOCAL || moment->kind == MOMENT_TIME_OF_DAY)
		ts -= (__int128)run->utc_offset * SECOND;
	if (moment->kind == MOMENT_TIME_OF_DAY) {
		/* On the day that brings it nearest to the start. */
		ts = (ts % DAY + DAY) % DAY;
		if (ts > DAY / 2)
			ts -= DAY;
	}
	return (int64_t)MAX(MIN(ts, INT64_MAX), INT64_MIN);
}

static void place_window(struct filter *filter, const struct run *run)
{
	const struct filter_options *options = &filter->options;

	filter->has_window = true;
	filter->since = moment_to_ts(&options->since, run, filter->end, INT64_MIN);
	filter->until = moment_to_ts(&options->until, run, filter->end, INT64_MAX);
	if (options->since.kind != MOMENT_TIME_OF_DAY || options->until.kind != MOMENT_TIME_OF_DAY)
		return;
	/* Two times of day mean the first such span that is not over at the start. */
	if (filter->until < 0)
		filter->until += DAY;
	filter->since = filter->until - (filter->until - filter->since + DAY) % DAY;
}

static void begin_run(struct filter *filter, const struct run *run)
{
	if (!filter->has_window)
		place_window(filter, run);
	if (filter->options.paths && run->cwd && run->cwd[0] == '/')
		path_filter_add_start(filter->options.paths, run->cwd);
	if (!filter->drops_io || run->flags & RUN_FILTERED)
		return;
	GROW(filter->runs, filter->run_capacity, (size_t)run->index + 1);
	if (!filter->runs[run->index])
		filter->runs[run->index] = NEW(struct run);
	*filter->runs[run->index] = *run;
	filter->runs[run->index]->flags |= RUN_FILTERED;
}

static bool outcome_passes(const struct filter_options *options, const struct event *event)
{
	enum outcome outcome = event->call.error ? OUTCOME_FAILED : OUTCOME_SUCCESSFUL;

	if (event->type == EVENT_PENDING)
		outcome = OUTCOME_ANY;
	else if (!(event->call.flags & CALL_RETURNED))
		outcome = OUTCOME_UNFINISHED;
	return !(options->hidden_outcomes & outcome);
}

static bool is_slow(const struct call_event *call, int64_t limit)
{
	/* A call that was still blocked at the end may be the very hang that is sought. */
	if (call->dur == NONE)
		return !(call->flags & CALL_RETURNED) && call->row->result != RET_NONE &&
		       call->async == ASYNC_NONE;
	return call->dur >= limit;
}

static bool fd_passes(const struct id_set *fds, int fd)
{
	return fd >= 0 && id_set_names(fds, fd) != fds->inverted;
}

/* As in strace, an fd that the call returns does not count. */
static bool uses_fd(const struct id_set *fds, const struct call_event *call)
{
	for (size_t i = 0; i < call->row->arg_count; i++) {
		enum arg_kind kind = call->row->args[i].kind;

		if ((kind == ARG_FD || kind == ARG_DIRFD) &&
		    fd_passes(fds, (int)call->args[i].value))
			return true;
	}
	for (uint32_t i = 0; i < call->inner_fd_count; i++)
		if (fd_passes(fds, call->inner_fds[i].fd))
			return true;
	return false;
}

/* A process's id takes all its threads. The event that starts a task belongs to that one too. */
static bool task_passes(const struct id_set *pids, const struct event *event)
{
	if (!pids->given || !event->tid)
		return true;
	if (event->type == EVENT_SPAWN && (id_set_names(pids, event->spawn.pid) ||
					   id_set_names(pids, event->spawn.tid)) != pids->inverted)
		return true;
	return (id_set_names(pids, event->pid) || id_set_names(pids, event->tid)) != pids->inverted;
}

static bool call_passes(const struct filter_options *options, const struct event *event)
{
	const struct call_event *call = &event->call;

	return (!options->calls || call_set_selects(options->calls, call)) &&
	       outcome_passes(options, event) &&
	       (!options->fds.given || uses_fd(&options->fds, call)) &&
	       (!options->slower_than || is_slow(call, options->slower_than)) &&
	       (!options->paths || path_filter_matches(options->paths, call));
}

static bool passes(const struct filter *filter, const struct event *event)
{
	if (event->type == EVENT_HEADER || event->type == EVENT_GAP || event->type == EVENT_NAME ||
	    event->type == EVENT_END)
		return true;
	if (event->ts < filter->since || event->ts > filter->until ||
	    !task_passes(&filter->options.pids, event))
		return false;
	if (event->type == EVENT_SIGNAL) {
		unsigned bit = (unsigned)event->signal.number - 1;

		return bit >= 64 || !(filter->options.hidden_signals >> bit & 1);
	}
	return !event_is_call(event) || call_passes(&filter->options, event);
}

static int pass_on(struct filter *filter, const struct event *event)
{
	uint32_t index = event->run->index;

	if (index >= filter->run_capacity || !filter->runs[index])
		return filter->next->write(filter->next, event);

	struct event marked = *event;

	marked.run = filter->runs[index];
	return filter->next->write(filter->next, &marked);
}

/* Each part of a rotated trace repeats some events of other types, with their old times. */
static void note_held(struct held_range *held, const struct event *event)
{
	held->run = event->run;
	held->has_ended = event->type == EVENT_END;
	held->starts_late |= event->type == EVENT_GAP && !held->has_events;
	if (event->type != EVENT_CALL && event->type != EVENT_EXIT && event->type != EVENT_END)
		return;
	if (!held->has_events)
		held->first = held->last = event_time(event);
	held->last = MAX(held->last, event_time(event));
	held->has_events = true;
}

/* At the end: says so if the window reaches into parts that are gone, or lies past the end. */
static int judge_window(struct filter *filter, bool takes_gap)
{
	struct held_range *held = &filter->held;
	bool too_early = held->starts_late && filter->since < held->first &&
			 (filter->options.since.kind || filter->until < held->first);
	bool is_outside = filter->until < held->first || filter->since > held->last;

	if (held->is_judged || !held->has_events || (!too_early && !is_outside))
		return 0;
	held->is_judged = true;

	AUTO_FREE char *reason =
		xasprintf(WINDOW_NOT_HELD "%sthat window: it has the calls from %.3f s to %.3f s "
					  "after the start",
			  is_outside ? "" : "all of ", (double)held->first / SECOND,
			  (double)held->last / SECOND);
	const struct event gap = {.type = EVENT_GAP,
				  .run = held->run,
				  .ts = held->last,
				  .cpu = NONE,
				  .gap = {GAP_OTHER, reason, NONE, NONE}};

	notice("%s", reason);
	return held->starts_late && takes_gap ? pass_on(filter, &gap) : 0;
}

static int find_end(struct filter *filter)
{
	const struct filter_options *options = &filter->options;

	return options->find_end && !filter->has_window
		       ? options->find_end(options->end_context, &filter->end)
		       : 0;
}

static int filter_write(struct sink *sink, const struct event *event)
{
	struct filter *filter = container_of(sink, struct filter, sink);

	if (event->type == EVENT_HEADER) {
		if (find_end(filter) < 0)
			return -1;
		begin_run(filter, event->run);
	}
	if (filter->options.since.kind || filter->options.until.kind) {
		note_held(&filter->held, event);
		if (event->type == EVENT_END && !event->run->merged &&
		    judge_window(filter, true) < 0)
			return -1;
	}
	if (passes(filter, event) && pass_on(filter, event) < 0) {
		filter->held.is_judged = true;
		return -1;
	}
	return 0;
}

static int filter_flush(struct sink *sink, enum flush_reason reason)
{
	return sink_flush(container_of(sink, struct filter, sink)->next, reason);
}

static int filter_finish(struct sink *sink)
{
	struct filter *filter = container_of(sink, struct filter, sink);
	/* No event may follow the end of its run. */
	int result = judge_window(filter, !filter->held.has_ended);

	result |= filter->next->finish(filter->next);
	for (size_t i = 0; i < filter->run_capacity; i++)
		free(filter->runs[i]);
	free(filter->runs);
	free(filter);
	return result;
}

struct sink *filter_sink_new(const struct filter_options *options, struct sink *next)
{
	bool drops_io = filter_drops_io(options);

	if (!drops_io && !options->calls && !options->hidden_signals)
		return next;

	struct filter *filter = NEW(struct filter);

	*filter = (struct filter){
		.sink = {filter_write, filter_flush, filter_finish},
		.next = next,
		.options = *options,
		.drops_io = drops_io,
		.since = INT64_MIN,
		.until = INT64_MAX,
	};
	return &filter->sink;
}

static int write_unless_account(struct sink *sink, const struct event *event)
{
	struct sink *next = container_of(sink, struct filter, sink)->next;

	return event->type == EVENT_ACCOUNT ? 0 : next->write(next, event);
}

struct sink *without_account(struct sink *next)
{
	if (!next)
		return NULL;

	struct filter *filter = NEW(struct filter);

	filter->sink = (struct sink){write_unless_account, filter_flush, filter_finish};
	filter->next = next;
	return &filter->sink;
}
