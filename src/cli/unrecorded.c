#include "cli/unrecorded.h"

#include "base/error.h"

struct unrecorded {
	struct sink sink;
	struct sink *next;
	const struct options *options;
	bool told_stacks, told_data; /* once, however many runs there are */
	bool ended;		     /* a run was read to its end */
	bool filtered;		     /* a run left calls out */
	bool found;		     /* a call of -e trace= was there */
};

static void check_run(struct unrecorded *watch, const struct run *run)
{
	const struct capture_options *wanted = &watch->options->capture;

	watch->filtered |= (run->flags & RUN_FILTERED) != 0;
	if (wanted->stacks && !(run->flags & RUN_STACKS) && !watch->told_stacks) {
		notice("the trace has no stacks; record it with -k");
		watch->told_stacks = true;
	}
	if (wanted->string_limit > MAX(run->string_limit, DEFAULT_STRING_LIMIT) &&
	    !watch->told_data) {
		notice("the trace holds only %u bytes of each buffer; record it with a larger -s",
		       run->string_limit);
		watch->told_data = true;
	}
}

static int unrecorded_write(struct sink *sink, const struct event *event)
{
	struct unrecorded *watch = container_of(sink, struct unrecorded, sink);
	const struct call_set *calls = watch->options->filter.calls;

	if (event->type == EVENT_HEADER)
		check_run(watch, event->run);
	else if (event->type == EVENT_END)
		watch->ended = true;
	else if (calls && !watch->found && event_is_call(event))
		watch->found = call_set_selects(calls, &event->call);
	return watch->next->write(watch->next, event);
}

static int unrecorded_flush(struct sink *sink, enum flush_reason reason)
{
	return sink_flush(container_of(sink, struct unrecorded, sink)->next, reason);
}

static void explain_no_calls(const struct call_set *calls, bool filtered)
{
	struct call_set usual;
	bool wants_usual = false;
	bool wants_others = false;

	call_set_default(&usual);
	for (int id = 0; id < CALL_COUNT; id++) {
		wants_usual |= calls->has[id] && usual.has[id];
		wants_others |= calls->has[id] && !usual.has[id];
	}
	if (wants_others && !wants_usual)
		notice("the trace has none of these calls; they are recorded only on request, as with -e trace=all");
	else if (wants_usual && filtered)
		notice("the trace has none of these calls, but it was recorded with a filter; "
		       "iotrace replay --info shows which");
}

static int unrecorded_finish(struct sink *sink)
{
	AUTO_FREE struct unrecorded *watch = container_of(sink, struct unrecorded, sink);
	const struct call_set *calls = watch->options->filter.calls;
	int result = watch->next->finish(watch->next);

	if (calls && watch->ended && !watch->found)
		explain_no_calls(calls, watch->filtered);
	return result;
}

struct sink *unrecorded_sink_new(const struct options *options, struct sink *next)
{
	struct unrecorded *watch = NEW(struct unrecorded);

	*watch = (struct unrecorded){
		.sink = {unrecorded_write, unrecorded_flush, unrecorded_finish},
		.next = next,
		.options = options,
	};
	return &watch->sink;
}
