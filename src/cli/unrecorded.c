#include "cli/unrecorded.h"

#include "base/error.h"

struct unrecorded {
	struct sink sink;
	struct sink *next;
	const struct options *options;
	bool told_stacks, told_data; /* once, however many runs there are */
	bool ended;		     /* a run was read to its end */
	bool filtered;		     /* a run left calls out */
	struct call_set seen;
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

	if (event->type == EVENT_HEADER)
		check_run(watch, event->run);
	else if (event->type == EVENT_END)
		watch->ended = true;
	else if (event_is_call(event))
		watch->seen.has[event->call.row->id] = true;
	return watch->next->write(watch->next, event);
}

static int unrecorded_flush(struct sink *sink, enum flush_reason reason)
{
	return sink_flush(container_of(sink, struct unrecorded, sink)->next, reason);
}

/* A trace does not say which calls were chosen, so this goes by those that it holds. */
static bool explain_word(const struct unrecorded *watch, const char *word)
{
	struct call_set usual, wanted;
	bool wants_usual = false, wants_others = false;
	bool found = false, has_others = false;

	call_set_default(&usual);
	if (call_set_parse(&wanted, word) < 0)
		return false;
	for (int id = 0; id < CALL_COUNT; id++) {
		wants_usual |= wanted.has[id] && usual.has[id];
		wants_others |= wanted.has[id] && !usual.has[id];
		found |= wanted.has[id] && watch->seen.has[id];
		has_others |= watch->seen.has[id] && !usual.has[id];
	}
	if (wants_others && !has_others) {
		notice("the trace may lack calls of '%s': those that wait or are not I/O are recorded "
		       "only on request, as with -e trace=all",
		       word);
		return true;
	}
	if (found || !watch->filtered || !(wants_usual || wants_others))
		return false;
	notice("the trace has no calls of '%s', but it was recorded with a filter; "
	       "iotrace replay --info shows which",
	       word);
	return true;
}

/* Word by word, so that one that is there does not hide one that is not. One hint is enough. */
static void explain_set(const struct unrecorded *watch, const char *set)
{
	AUTO_FREE char *words = xstrdup(set);
	const char *separators = *set == '!' ? "" : ", ";
	char *rest;

	for (char *word = strtok_r(words, separators, &rest); word && !explain_word(watch, word);)
		word = strtok_r(NULL, separators, &rest);
}

static int unrecorded_finish(struct sink *sink)
{
	AUTO_FREE struct unrecorded *watch = container_of(sink, struct unrecorded, sink);
	int result = watch->next->finish(watch->next);

	if (watch->options->trace_set && watch->ended)
		explain_set(watch, watch->options->trace_set);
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
