/* Merges the events of all sources by time. */
#include "store/reader.h"

#include "base/error.h"
#include "base/heap.h"
#include "store/parts.h"

static int compare_sources(const void *left, const void *right)
{
	const struct extent *const *a = left;
	const struct extent *const *b = right;

	return (*a)->order < (*b)->order ? -1 : 1;
}

static struct event_source *add_source(struct trace_reader *reader,
				       const struct block_header *first)
{
	struct event_source *source = &reader->sources[reader->source_count++];

	source->reader = reader;
	source->later_part.fd = -1;
	reader->base = MIN(reader->base, first->origin);
	return source;
}

/* In the order of the command line, which breaks ties in time. */
static int make_sources(struct trace_reader *reader)
{
	struct catalog *catalog = &reader->catalog;
	AUTO_FREE const struct extent **firsts = xcalloc(catalog->extent_count, sizeof(*firsts));
	size_t count = 0;

	catalog_link(catalog);
	for (size_t i = 0; i < catalog->extent_count; i++) {
		if (!catalog->extents[i].continues)
			firsts[count++] = &catalog->extents[i];
	}
	qsort(firsts, count, sizeof(*firsts), compare_sources);
	reader->sources = xcalloc(MIN(count, LIMIT_RUNS + 1) + catalog->stream_count,
				  sizeof(struct event_source));
	reader->base = INT64_MAX;
	for (size_t i = 0; i < count; i++) {
		if (source_init_files(add_source(reader, &firsts[i]->first), firsts[i]) < 0)
			return -1;
	}
	for (size_t i = 0; i < catalog->stream_count; i++) {
		struct scanner *stream = &catalog->streams[i];

		if (source_init_stream(add_source(reader, &stream->header), stream) < 0)
			return -1;
	}
	return 0;
}

struct trace_reader *trace_reader_open(const char *const *names, size_t count,
				       const struct read_options *options)
{
	struct trace_reader *reader = NEW(struct trace_reader);
	int result = 0;

	reader->options = *options;
	reader->catalog.options = &reader->options;
	reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		out_of_memory();
	for (size_t i = 0; i < count && result == 0; i++)
		result = catalog_add(&reader->catalog, names[i]);
	if (result == 0 && catalog_has(&reader->catalog, "-"))
		result = fail("standard output is one of the traces; send it to another file");
	if (result < 0 || make_sources(reader) < 0) {
		trace_reader_close(reader);
		return NULL;
	}
	reader->damaged = reader->catalog.damaged;
	return reader;
}

static bool is_input(const void *catalog, const char *path)
{
	return catalog_has(catalog, path);
}

bool trace_reader_reads(const struct trace_reader *reader, const char *path)
{
	return catalog_has(&reader->catalog, path) ||
	       parts_would_displace(path, is_input, &reader->catalog);
}

static bool comes_before(const void *left, const void *right)
{
	const struct event_source *a = left, *b = right;

	return a->time != b->time ? a->time < b->time : a < b;
}

static int merge(struct trace_reader *reader)
{
	AUTO_FREE void **heap = xcalloc(reader->source_count, sizeof(*heap));
	size_t count = 0;

	for (size_t i = 0; i < reader->source_count; i++) {
		int more = source_advance(&reader->sources[i]);

		if (more < 0)
			return -1;
		if (more)
			heap[count++] = &reader->sources[i];
	}
	heap_build(heap, count, comes_before);
	while (count) {
		struct event_source *source = heap[0];

		if (recording_send(reader, source->recording, &source->event) < 0)
			return -1;

		int more = source_advance(source);

		if (more < 0)
			return -1;
		if (!more)
			heap[0] = heap[--count];
		heap_sift_down(heap, count, 0, comes_before);
	}
	return 0;
}

static void interrupt(UNUSED int signal)
{
	reading_interrupted = true;
}

/* Ctrl-C ends the wait for a growing trace, and the outputs are completed. A second one kills. */
static int merge_following(struct trace_reader *reader)
{
	static const int signals[] = {SIGINT, SIGTERM};
	struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
	struct sigaction before[ARRAY_SIZE(signals)];

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], NULL, &before[i]);
		if (before[i].sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}

	int result = merge(reader);

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &before[i], NULL);
	return result;
}

int trace_reader_run(struct trace_reader *reader, struct sink *sink)
{
	reader->sink = sink;
	if ((reader->options.follow ? merge_following(reader) : merge(reader)) < 0)
		return STATUS_FAILED;
	return reader->damaged ? STATUS_DAMAGED : STATUS_OK;
}

const struct trace_facts *trace_reader_facts(const struct trace_reader *reader,
					     const struct run *run)
{
	return &reader->run_recordings[run->index]->facts;
}

void trace_reader_close(struct trace_reader *reader)
{
	if (!reader)
		return;
	for (size_t i = 0; i < reader->source_count; i++)
		source_deinit(&reader->sources[i]);
	while (reader->recordings) {
		struct recording *recording = reader->recordings;

		reader->recordings = recording->next;
		recording_free(recording);
	}
	catalog_deinit(&reader->catalog);
	schema_deinit(&reader->schema);
	ZSTD_freeDCtx(reader->zstd);
	free(reader->run_recordings);
	free(reader->sources);
	free(reader);
}
