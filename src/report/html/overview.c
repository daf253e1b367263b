#include "analyze/hangs.h"
#include "base/clock.h"
#include "report/diagnosis.h"
#include "report/hangs.h"
#include "report/html/data.h"
#include "report/html/sections.h"
#include "report/json_account.h"

static void put_run(const struct analysis_result *result, struct buffer *out)
{
	json_open(out, "run");
	data_string(data_key(out, "command"), result->command);
	data_string(data_key(out, "host"), result->host);
	json_int(out, "start", result->start / SECOND);
	json_int(out, "runs", (int64_t)result->runs);
	json_int(out, "processes", (int64_t)result->processes);
	json_int(out, "threads", (int64_t)result->threads);
	json_int(out, "wall", result->wall);
	json_int(out, "stopCost", result->stop_cost);
	json_int(out, "removed", result->removed);
	json_int(out, "noise", result->noise);
	json_int(out, "diskRead", result->has_usage ? result->totals.counters.disk_read : NONE);
	json_int(out, "fileCalls", result->activities[ACTIVITY_FILE].calls);
	json_int(out, "startupCalls", result->activities[ACTIVITY_STARTUP].calls);
	json_open(out, "timeIn");
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		json_int(out, activity_name(i), result->activities[i].time);
	buffer_putc(out, '}');
	buffer_putc(out, '}');
}

/* As in the JSON report, but with lists of up to `most` items, and no open files. */
static void put_outcome_json(const struct analysis_result *result, size_t most, struct buffer *json)
{
	struct analysis_result shorter = *result;
	struct hangs hangs = result->hangs ? *result->hangs : (struct hangs){0};

	buffer_putc(json, '{');
	json_put_account(json, result);
	json_int(json, "blockedCount", (int64_t)hangs.blocked_count);
	json_int(json, "childrenLeftOut", hangs.children_left_out);
	hangs.blocked_count = MIN(hangs.blocked_count, most);
	hangs.process_count = 0;
	shorter.hangs = &hangs;
	json_put_hangs(json, &shorter);
	for (size_t i = 0; i < shorter.diagnosis.count; i++)
		shorter.diagnosis.causes[i].place_count =
			MIN(shorter.diagnosis.causes[i].place_count, most);
	json_put_diagnosis(json, &shorter);
	if (result->diagnosis.applies && !result->diagnosis.count)
		json_string(json, "unexplained", result->diagnosis.last_line ?: "");
	buffer_putc(json, '}');
}

/* Its strings have not been through data_show(). */
static void put_outcome(const struct analysis_result *result, struct buffer *out)
{
	size_t start = out->size;

	for (size_t most = 128;; most /= 2) {
		AUTO_BUFFER struct buffer json = {0};

		put_outcome_json(result, most, &json);
		data_embed(data_key(out, "outcome"), &json);
		if (out->size - start <= OUTCOME_BUDGET || !most)
			return;
		out->size = start;
	}
}

void overview_put(const struct analysis_result *result, struct buffer *out)
{
	size_t end = out->size + WARNINGS_BUDGET;

	json_int(out, "warningCount", (int64_t)result->warning_count);
	data_open(data_key(out, "warnings"), '[');
	for (size_t i = 0; i < result->warning_count && out->size < end; i++)
		data_string(out, result->warnings[i]);
	buffer_putc(out, ']');

	put_outcome(result, out);
	put_run(result, out);
}

void queue_put(const struct queue_depth *queue, struct buffer *out)
{
	json_open(out, "queue");
	json_int(out, "requests", queue->requests);
	json_int(out, "step", queue->step);
	data_open(data_key(out, "slices"), '[');
	for (size_t i = 0; i < queue->count; i++) {
		data_open(out, '[');
		data_number(out, queue->slices[i].requests);
		data_number(out, queue->slices[i].depth_sum);
		data_number(out, queue->slices[i].max);
		buffer_putc(out, ']');
	}
	buffer_putc(out, ']');
	buffer_putc(out, '}');
}
