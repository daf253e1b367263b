#include "analyze/html/json.h"
#include "analyze/html/sections.h"
#include "base/clock.h"

static void put_run(const struct analysis_result *result, struct buffer *out)
{
	buffer_putc(data_key(out, "run"), '{');
	data_string(data_key(out, "command"), result->command);
	data_string(data_key(out, "host"), result->host);
	data_number(data_key(out, "start"), result->start / SECOND);
	data_number(data_key(out, "runs"), (int64_t)result->runs);
	data_number(data_key(out, "processes"), (int64_t)result->processes);
	data_number(data_key(out, "threads"), (int64_t)result->threads);
	data_number(data_key(out, "wall"), result->wall);
	data_number(data_key(out, "runTime"), result->run_time);
	data_number(data_key(out, "stopCost"), result->stop_cost);
	data_number(data_key(out, "removed"), result->removed);
	buffer_putc(data_key(out, "timeIn"), '{');
	for (size_t i = 0; i < ACTIVITY_COUNT; i++)
		data_number(data_key(out, activity_name(i)), result->activities[i].time);
	data_close(out, '}');
	data_close(out, '}');
}

static void put_finding(const struct finding *finding, struct buffer *out)
{
	buffer_putc(out, '{');
	data_string(data_key(out, "id"), finding->id);
	data_text(data_key(out, "path"), finding->path);
	data_number(data_key(out, "files"), finding->files);
	data_string(data_key(out, "where"), finding->where);
	data_text(data_key(out, "via"), finding->via);
	data_number(data_key(out, "calls"), finding->calls);
	data_number(data_key(out, "time"), finding->time);
	data_string(data_key(out, "evidence"), finding->evidence);
	data_string(data_key(out, "advice"), finding->advice);
	data_close(out, '}');
}

void overview_put(const struct analysis_result *result, struct buffer *out)
{
	size_t end = out->size + WARNINGS_BUDGET;

	data_number(data_key(out, "warningCount"), (int64_t)result->warning_count);
	buffer_putc(data_key(out, "warnings"), '[');
	for (size_t i = 0; i < result->warning_count && out->size < end; i++)
		data_string(out, result->warnings[i]);
	data_close(out, ']');

	end = out->size + FINDINGS_BUDGET;
	data_number(data_key(out, "findingCount"), (int64_t)result->finding_count);
	buffer_putc(data_key(out, "findings"), '[');
	for (size_t i = 0; i < result->finding_count && out->size < end; i++)
		put_finding(&result->findings[i], out);
	data_close(out, ']');

	put_run(result, out);
}

void queue_put(const struct queue_depth *queue, struct buffer *out)
{
	buffer_putc(data_key(out, "queue"), '{');
	data_number(data_key(out, "requests"), queue->requests);
	data_number(data_key(out, "step"), queue->step);
	buffer_putc(data_key(out, "slices"), '[');
	for (size_t i = 0; i < queue->count; i++) {
		buffer_putc(out, '[');
		data_number(out, queue->slices[i].requests);
		data_number(out, queue->slices[i].depth_sum);
		data_number(out, queue->slices[i].max);
		data_close(out, ']');
	}
	data_close(out, ']');
	data_close(out, '}');
}
