#include "report/html/html.h"

#include "base/error.h"
#include "base/output.h"
#include "report/html/data.h"
#include "report/html/offsets.h"
#include "report/html/page.h"
#include "report/html/sections.h"
#include "report/html/throughput.h"

/* About 30 MB, and ten times what fits on the page. */
enum { MOST_FLAME_NODES = 128 * 1000 };

struct html_sink {
	struct sink sink;
	struct output output;
	struct report_options options;
	const struct analysis_result *result;
	struct throughput throughput;
	struct offsets offsets;
	struct call_tree *tree;
	struct attribution attribution;
	struct cells cells;
};

static int html_write(struct sink *sink, const struct event *event)
{
	struct html_sink *html = container_of(sink, struct html_sink, sink);
	struct access access;

	throughput_reach(&html->throughput, bounded(event->ts));
	if (attribution_add(&html->attribution, event, &access)) {
		throughput_add(&html->throughput, &access);
		cells_widen(&html->cells, html->throughput.shift);
		cells_add(&html->cells, &html->attribution, &access);
	}
	offsets_add(&html->offsets, event);
	call_tree_add(html->tree, event);
	return html->output.started ? 0 : output_start(&html->output);
}

static void put_page(struct html_sink *html, struct buffer *out)
{
	CLEANUP(flame_places_deinit) struct flame_places flame = {0};
	CLEANUP(key_lists_deinit) struct key_lists keys = {0};

	sites_resolve(&html->attribution.sites);
	cells_widen(&html->cells, html->throughput.shift);
	buffer_puts(out, (const char *)page_before_data);
	buffer_putc(out, '{');
	overview_put(html->result, out);
	tables_put(html->result, html->options.limit, out);
	queue_put(&html->result->queue, out);
	processes_put(html->result, out);
	errnos_put(html->result, out);
	flame_put(html->tree, &flame, out);
	throughput_put(&html->throughput, data_key(out, "throughput"));
	offsets_put(&html->offsets, html->result, data_key(out, "offsets"));
	data_string(data_key(out, "by"), html->options.by);
	key_lists_put(&keys, html->result, PAGE_BUDGET - FINDINGS_BUDGET - LEAST_CELLS_BUDGET, out);
	findings_put(html->result, &keys, out);
	sums_put(&html->cells, &keys, &flame, out);
	buffer_puts(out, "}\n");
	buffer_puts(out, (const char *)page_after_data);
}

static int html_finish(struct sink *sink)
{
	AUTO_FREE struct html_sink *html = container_of(sink, struct html_sink, sink);

	if (html->output.started && !html->output.failed)
		put_page(html, &html->output.buffer);
	cells_deinit(&html->cells);
	attribution_deinit(&html->attribution);
	offsets_deinit(&html->offsets);
	call_tree_free(html->tree);
	return output_close(&html->output);
}

struct sink *html_sink_open(const struct destination *to, const struct report_options *options,
			    const struct analysis_result *result)
{
	AUTO_FREE struct html_sink *html = NEW(struct html_sink);

	if (to->append) {
		notice("cannot append to an HTML report: it is one page; leave out -A");
		return NULL;
	}
	if (output_open(&html->output, to->name, 0) < 0)
		return NULL;
	html->sink = (struct sink){.write = html_write, .finish = html_finish};
	html->options = *options;
	html->result = result;
	attribution_init(&html->attribution);
	html->tree = call_tree_new(MOST_FLAME_NODES);
	return &TAKE(html)->sink;
}
