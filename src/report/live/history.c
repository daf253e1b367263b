#include "report/live/history.h"

#include "analyze/access.h"
#include "base/clock.h"

static void begin_second(struct live_history *history)
{
	int64_t number = history->latest / SECOND;
	struct live_second *second = &history->seconds[number % (LAST_SECONDS + 1)];

	analysis_free(second->analysis);
	second->start = number * SECOND;
	second->analysis = analysis_new(&(struct analysis_options){
		.dimensions = 1U << BY_PROCESS | 1U << BY_SITE,
		.no_findings = true,
	});
	history->current = second;
}

static void keep_name(struct live_history *history, const struct event *event)
{
	GROW(history->names, history->name_capacity, history->name_count + 1);

	struct event *kept = &history->names[history->name_count++];

	kept->type = EVENT_NAME;
	kept->run = event->run;
	frame_copy(&kept->name, &event->name);
}

void live_history_add(struct live_history *history, const struct event *event)
{
	int64_t end = bounded(event->ts) + (event_is_call(event) ? bounded(event->call.dur) : 0);

	if (event->type == EVENT_NAME)
		return keep_name(history, event);
	history->latest = MAX(history->latest, end);
	if (!history->current || history->latest - history->current->start >= SECOND)
		begin_second(history);
	analysis_add(history->current->analysis, event);
	if (event_is_call(event))
		recent_calls_add(&history->recent, event);
}

void live_history_deinit(struct live_history *history)
{
	for (size_t i = 0; i < ARRAY_SIZE(history->seconds); i++)
		analysis_free(history->seconds[i].analysis);
	for (size_t i = 0; i < history->name_count; i++)
		frame_deinit(&history->names[i].name);
	free(history->names);
	recent_calls_deinit(&history->recent);
}
