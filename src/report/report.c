#include "report/report.h"

#include "analyze/access.h"
#include "base/clock.h"
#include "report/files.h"
#include "report/json.h"
#include "report/text.h"

struct report {
	struct sink sink;
	struct output output;
	struct report_style style;
	unsigned files; /* enum path_use: these, in place of the rest of a text report */
	bool with_nul;
	const struct analysis_result *result;
	struct analysis *slice; /* of the current interval */
	int64_t slice_start;
	int64_t epoch;	     /* the monotonic clock at the run's start */
	int64_t local_start; /* the local time then */
};

static struct page open_page(struct report *report)
{
	const struct report_style *style = &report->style;
	struct page page = page_for(&report->output, style->always_color, style->never_color);

	page.cwd = report->result->cwd;
	return page;
}

static void begin_slice(struct report *report)
{
	analysis_free(report->slice);
	report->slice = analysis_new(&(struct analysis_options){
		.dimensions = 1U << report->style.by,
		.no_findings = true,
	});
}

/* Closes the current interval if `now` is past it. Intervals without any event are skipped. */
static int advance(struct report *report, int64_t now)
{
	int64_t interval = report->style.interval;

	if (!interval || now - report->slice_start < interval)
		return 0;

	struct page page = open_page(report);

	analysis_finish(report->slice);
	put_interval(&page, analysis_result(report->slice), &report->style, report->slice_start,
		     report->local_start);
	report->slice_start = now - now % interval;
	begin_slice(report);
	return output_flush(&report->output);
}

static int report_write(struct sink *sink, const struct event *event)
{
	struct report *report = container_of(sink, struct report, sink);

	if (!report->output.started) {
		if (output_start(&report->output) < 0)
			return -1;
		report->epoch = clock_now();
		report->local_start = MIN(MAX(event->run->start, 0), INT64_MAX / 2) +
				      event->run->utc_offset * SECOND;
		if (report->style.interval)
			begin_slice(report);
	}
	if (!report->slice)
		return 0;

	int64_t dur = event_is_call(event) ? bounded(event->call.dur) : 0;
	int result = advance(report, bounded(event->ts) + dur);

	analysis_add(report->slice, event);
	return result;
}

static int report_flush(struct sink *sink, enum flush_reason reason UNUSED)
{
	struct report *report = container_of(sink, struct report, sink);

	return report->slice && report->style.live ? advance(report, clock_now() - report->epoch)
						   : 0;
}

static void put_text(struct page *page, const struct report *report)
{
	if (!report->files)
		put_report(page, report->result, &report->style);
	else if (page->height && !report->with_nul)
		put_file_trees(page, report->result, report->files, report->style.limit);
	else
		put_file_list(page->out, report->result, report->files, report->with_nul);
}

static int report_finish(struct sink *sink)
{
	AUTO_FREE struct report *report = container_of(sink, struct report, sink);
	const struct report_style *style = &report->style;
	struct page page = open_page(report);

	analysis_free(report->slice);
	if (report->output.started && style->form == REPORT_TEXT)
		put_text(&page, report);
	if (report->output.started && style->form == REPORT_JSON) {
		report_put_json(page.out, report->result, style->by, style->limit);
		if (report->files) {
			page.out->size--; /* the object's closing brace */
			json_put_files(page.out, report->result, report->files);
			buffer_putc(page.out, '}');
		}
		buffer_putc(page.out, '\n');
	}
	return output_close(&report->output);
}

struct sink *report_sink_open(const struct destination *to, const struct report_style *style,
			      const struct analysis_result *result)
{
	AUTO_FREE struct report *report = NEW(struct report);

	if (output_open(&report->output, to->name, to->append ? OUTPUT_APPEND : 0) < 0)
		return NULL;
	report->sink = (struct sink){report_write, report_flush, report_finish};
	report->style = *style;
	report->result = result;
	return &TAKE(report)->sink;
}

struct sink *report_sink_open_with(const struct destination *to, const struct report_style *style,
				   const struct report_options *options,
				   const struct analysis_result *result)
{
	struct sink *sink = report_sink_open(to, style, result);

	if (sink) {
		container_of(sink, struct report, sink)->files = options->files;
		container_of(sink, struct report, sink)->with_nul = options->with_nul;
	}
	return sink;
}
