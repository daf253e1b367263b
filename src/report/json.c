#include "report/json.h"

#include "base/escape.h"
#include "base/json.h"
#include "report/diagnosis.h"
#include "report/errnos.h"
#include "report/hangs.h"
#include "report/json_account.h"
#include "report/json_site.h"

enum { REPORT_VERSION = 1 };

static void put_text(struct buffer *out, const char *name, const struct text *text)
{
	json_string(out, name, text ? text->data : NULL);
}

static void put_exact_bytes(struct buffer *out, const char *name, const struct text *text)
{
	if (!text || utf8_valid(text->data, text->size))
		return;
	json_key(out, name);
	buffer_putc(out, '"');
	escape_hex(out, text->data, text->size);
	buffer_putc(out, '"');
}

void json_put_key(struct buffer *out, const struct text *key)
{
	put_text(out, "key", key);
	put_exact_bytes(out, "key_hex", key);
}

void json_put_counters(struct buffer *out, const struct counters *counters)
{
	json_int(out, "calls", counters->calls);
	json_int(out, "errors", counters->errors);
	json_int(out, "time", counters->time);
	json_int(out, "wait_time", counters->wait_time);
	json_int(out, "reads", counters->reads);
	json_int(out, "writes", counters->writes);
	json_int(out, "bytes_read", counters->bytes_read);
	json_int(out, "bytes_written", counters->bytes_written);
	json_int(out, "opens", counters->opens);
	json_int(out, "syncs", counters->syncs);
}

static void put_spread(struct buffer *out, const struct row *row)
{
	const struct counters *counters = &row->counters;

	if (row->latency.total) {
		json_int(out, "p50", (int64_t)histogram_percentile(&row->latency, 50));
		json_int(out, "p99", (int64_t)histogram_percentile(&row->latency, 99));
		json_int(out, "max", (int64_t)row->latency.max);
	}
	if (row->sizes.total) {
		json_int(out, "size_min", (int64_t)row->sizes.min);
		json_int(out, "size_p50", (int64_t)histogram_typical_size(&row->sizes));
		json_int(out, "size_max", (int64_t)row->sizes.max);
	}
	if (counters->placed)
		buffer_printf(out, ",\"sequential\":%.4g",
			      (double)counters->sequential / (double)counters->placed);
	if (counters->maps) {
		buffer_puts(out, ",\"mapped\":true");
		json_int(out, "bytes_mapped", counters->bytes_mapped);
	}
}

static void put_errnos(struct buffer *out, const struct row_details *details)
{
	json_open(out, "errnos");
	for (size_t i = 0; details && i < details->errno_count; i++)
		json_int(out, errno_label(details->errnos[i].error).text, details->errnos[i].count);
	buffer_putc(out, '}');
}

void json_put_details(struct buffer *out, const struct analysis_result *result,
		      const struct row *row)
{
	const struct row_details *details = row->details;

	if (result->has_usage) {
		json_int(out, "disk_read", row->counters.disk_read);
		json_int(out, "major_faults", row->counters.major_faults);
	}
	put_errnos(out, details);
	if (row->deleted)
		buffer_puts(out, ",\"deleted\":true");
	if (details && details->replies.total) {
		json_int(out, "replies", (int64_t)details->replies.total);
		json_int(out, "reply_p50", (int64_t)histogram_percentile(&details->replies, 50));
		json_int(out, "reply_max", (int64_t)details->replies.max);
	}
	if (details && details->processes) {
		json_int(out, "processes", details->processes);
		json_int(out, "lifetime", details->lifetime);
		if (result->has_usage)
			json_int(out, "cpu", details->cpu);
	}
}

static void put_row(struct buffer *out, const struct analysis_result *result, const struct row *row)
{
	buffer_putc(out, '{');
	json_put_key(out, row->key);
	json_put_counters(out, &row->counters);
	put_spread(out, row);
	json_put_details(out, result, row);
	json_string(out, "activity", activity_name(row->activity));
	json_string(out, "kind", file_kind_name(row->kind));
	put_text(out, "fstype", row->fstype);
	put_text(out, "endpoint", row->endpoint);
	json_put_site(out, row->site);
	buffer_putc(out, '}');
}

void json_put_totals(struct buffer *out, const struct analysis_result *result)
{
	buffer_putc(out, '{');
	json_put_counters(out, &result->totals.counters);
	put_spread(out, &result->totals);
	json_put_details(out, result, &result->totals);
	json_int(out, "wall", result->wall);
	for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
		json_open(out, activity_name(activity));
		json_put_counters(out, &result->activities[activity]);
		buffer_putc(out, '}');
	}
	buffer_putc(out, '}');
}

void json_put_finding(struct buffer *out, const struct finding *finding)
{
	buffer_printf(out, "{\"id\":\"%s\"", finding->id);
	put_text(out, "path", finding->path);
	put_exact_bytes(out, "path_hex", finding->path);
	json_int(out, "files", finding->files);
	json_int(out, "calls", finding->calls);
	json_int(out, "time", finding->time);
	json_int(out, "saving", finding->saving);
	json_int(out, "bytes", finding->bytes);
	put_text(out, "comm", finding->comm);
	json_put_site(out, finding->site);
	put_text(out, "via", finding->via);
	json_string(out, "evidence", finding->evidence);
	json_string(out, "advice", finding->advice);
	buffer_putc(out, '}');
}

void json_put_warnings(struct buffer *out, const struct analysis_result *result)
{
	buffer_putc(out, '[');
	for (size_t i = 0; i < result->warning_count; i++) {
		buffer_puts(out, i ? "," : "");
		escape_json(out, result->warnings[i], strlen(result->warnings[i]));
	}
	buffer_putc(out, ']');
}

static void put_queue(struct buffer *out, const struct queue_depth *queue)
{
	const char *comma = "";

	buffer_puts(out, ",\n\"queue_depth\":[");
	for (size_t i = 0; i < queue->count; i++) {
		const struct depth_slice *slice = &queue->slices[i];

		if (!slice->requests)
			continue;
		buffer_printf(out, "%s{\"ts\":", comma);
		buffer_put_int(out, (int64_t)i * queue->step);
		json_int(out, "dur", queue->step);
		json_int(out, "requests", slice->requests);
		json_int(out, "max", slice->max);
		buffer_printf(out, ",\"mean\":%.2f}",
			      (double)slice->depth_sum / (double)slice->requests);
		comma = ",";
	}
	buffer_putc(out, ']');
}

void report_put_json(struct buffer *out, const struct analysis_result *result, enum dimension by,
		     size_t limit)
{
	const struct row_list *rows = &result->rows[by];

	buffer_printf(out, "{\"version\":%d", REPORT_VERSION);
	json_string(out, "command", result->command);
	json_string(out, "host", result->host);
	json_int(out, "runs", (int64_t)result->runs);
	json_int(out, "processes", (int64_t)result->processes);
	json_int(out, "threads", (int64_t)result->threads);
	json_int(out, "stop_cost", result->stop_cost);
	if (result->untimed)
		buffer_puts(out, ",\"timed\":false");
	if (result->noise)
		json_int(out, "noise", result->noise);
	json_string(out, "by", dimension_name(by));
	json_int(out, "row_count", (int64_t)rows->count);
	buffer_puts(out, ",\n\"totals\":");
	json_put_totals(out, result);
	json_put_account(out, result);
	json_put_diagnosis(out, result);
	json_put_tree(out, result);
	json_put_hangs(out, result);
	buffer_puts(out, ",\n\"warnings\":");
	json_put_warnings(out, result);
	if (result->queue.requests)
		put_queue(out, &result->queue);
	buffer_puts(out, ",\n\"findings\":[");
	for (size_t i = 0; i < result->finding_count; i++) {
		buffer_puts(out, i ? ",\n" : "\n");
		json_put_finding(out, &result->findings[i]);
	}
	buffer_puts(out, "],\n\"rows\":[");
	for (size_t i = 0; i < rows->count && (!limit || i < limit); i++) {
		buffer_puts(out, i ? ",\n" : "\n");
		put_row(out, result, rows->items[i]);
	}
	buffer_puts(out, "]}");
}
