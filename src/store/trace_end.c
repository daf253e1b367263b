#include "store/trace_end.h"

#include "base/error.h"
#include "store/catalog.h"
#include "store/coder.h"
#include "store/schema.h"

struct end_search {
	struct schema schema;
	ZSTD_DCtx *zstd;
	int64_t end; /* INT64_MIN until an event is found */
};

static void search_block(struct end_search *search, const struct scanner *scanner)
{
	AUTO_BUFFER struct buffer contents = {0};
	AUTO_FREE struct coder *coder = NEW(struct coder);
	struct event event;

	coder_init(coder, &search->schema);

	bool more =
		block_decompress(search->zstd, scanner->payload, scanner->header.size, &contents) &&
		coder_load_block(coder, &contents);

	while (more) {
		enum record_result result = coder_read(coder, &event);

		more = result != RECORD_IS_ABSENT && result != RECORD_IS_MALFORMED;
		if (more)
			search->end = MAX(search->end, scanner->header.origin + event_time(&event));
	}
	coder_deinit(coder);
	coder_free_runs(coder);
}

/* The last two blocks, since the last may be damaged or hold no event. */
static int search_extent(struct end_search *search, const struct extent *extent)
{
	CLEANUP(scanner_deinit)
	struct scanner scanner = {
		.input = extent->input, .offset = extent->start, .end = extent->end};
	int found;

	while ((found = scanner_next(&scanner)) > 0)
		if (scanner.header.recording == extent->last.recording &&
		    extent->last.sequence - scanner.header.sequence <= 1)
			search_block(search, &scanner);
	return found;
}

int traces_find_end(const char *const *names, size_t count, const struct read_options *options,
		    int64_t *end)
{
	CLEANUP(catalog_deinit) struct catalog catalog = {.options = options};
	struct end_search search = {.zstd = ZSTD_createDCtx(), .end = INT64_MIN};
	int result = 0;

	if (!search.zstd)
		out_of_memory();
	for (size_t i = 0; i < count && result == 0; i++)
		result = catalog_add(&catalog, names[i]);
	catalog_link(&catalog);
	for (size_t i = 0; i < catalog.extent_count && result == 0; i++)
		if (!catalog.extents[i].next || !catalog.extents[i].next->next)
			result = search_extent(&search, &catalog.extents[i]);
	schema_deinit(&search.schema);
	ZSTD_freeDCtx(search.zstd);
	*end = search.end;
	if (result == 0 && search.end == INT64_MIN)
		return fail("the end of the trace is damaged; give a time since its start");
	return result;
}
