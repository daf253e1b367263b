#include "base/clock.h"
#include "report/html/data.h"
#include "report/html/sections.h"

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
	json_int(out, "runTime", result->run_time);
	json_int(out, "stopCost", result->stop_cost);
	json_int(out, "removed", result->removed);
	json_int(out, "noise", result->noise);
	json_open(out, "timeIn");
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		json_int(out, activity_name(i), result->activities[i].time);
	buffer_putc(out, '}');
	buffer_putc(out, '}');
}

static void put_finding(const struct finding *finding, struct buffer *out)
{
	data_open(out, '{');
	data_string(data_key(out, "id"), finding->id);
	data_text(data_key(out, "path"), finding->path);
	json_int(out, "files", finding->files);
	data_string(data_key(out, "where"), finding->where);
	data_text(data_key(out, "via"), finding->via);
	json_int(out, "calls", finding->calls);
	json_int(out, "time", finding->time);
	data_string(data_key(out, "evidence"), finding->evidence);
	data_string(data_key(out, "advice"), finding->advice);
	buffer_putc(out, '}');
}

void overview_put(const struct analysis_result *result, struct buffer *out)
{
	size_t end = out->size + WARNINGS_BUDGET;

	json_int(out, "warningCount", (int64_t)result->warning_count);
	data_open(data_key(out, "warnings"), '[');
	for (size_t i = 0; i < result->warning_count && out->size < end; i++)
		data_string(out, result->warnings[i]);
	buffer_putc(out, ']');

	end = out->size + FINDINGS_BUDGET;
	json_int(out, "findingCount", (int64_t)result->finding_count);
	data_open(data_key(out, "findings"), '[');
	for (size_t i = 0; i < result->finding_count && out->size < end; i++)
		put_finding(&result->findings[i], out);
	buffer_putc(out, ']');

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
