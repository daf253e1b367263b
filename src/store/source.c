/* From blocks to events, over the parts of a recording or down a stream. */
#include "store/source.h"

#include <inttypes.h>

#include "base/error.h"
#include "store/parts.h"

/* How long to wait for a next part whose writer cannot be seen, as on another machine. */
enum { NEXT_PART_PAUSES = 100 };

static int wait_for_stream(void *context)
{
	struct event_source *source = context;

	if (sink_flush(source->reader->sink, FLUSH_TICK) < 0)
		return -1;
	return !reading_interrupted;
}

static bool writer_is_there(struct event_source *source, const struct input *input)
{
	bool there = is_being_written(input->fd, source->latest->id);

	source->saw_writer |= there;
	return there;
}

static int wait_for_growth(void *context)
{
	struct event_source *source = context;
	const struct input *input = source->scanner.input;

	if (source->latest->last_flags & BLOCK_LAST || source->writer_is_gone)
		return 0;
	/* One more read takes what the writer wrote last. */
	source->writer_is_gone = !writer_is_there(source, input) && source->saw_writer;

	int again = wait_for_stream(source);

	if (again > 0 && source->saw_writer)
		pause_briefly();
	else if (again > 0)
		pause_for_unseen_writer(input, &source->pauses);
	return again;
}

static void scan_file(struct event_source *source, const struct input *input, uint64_t start,
		      uint64_t end)
{
	uint64_t skipped = source->scanner.skipped;

	scanner_deinit(&source->scanner);
	source->scanner = (struct scanner){.input = input,
					   .offset = start,
					   .end = end,
					   .skipped = skipped,
					   .wait = end == UINT64_MAX ? wait_for_growth : NULL,
					   .context = source};
}

static void enter_extent(struct event_source *source, const struct extent *extent)
{
	bool grows = source->reader->options.follow && extent->ends_file && !extent->next &&
		     !(extent->last.flags & BLOCK_LAST);

	source->extent = extent;
	scan_file(source, extent->input, extent->start, grows ? UINT64_MAX : extent->end);
}

int source_init_files(struct event_source *source, const struct extent *first)
{
	enter_extent(source, first);
	source->open = recording_new(source->reader, &first->first, first->input->name);
	source->latest = source->open;
	if (!source->open)
		return -1;
	/* It may die before the reading has caught up with it. */
	for (; first && source->reader->options.follow; first = first->next)
		writer_is_there(source, first->input);
	return 0;
}

int source_init_stream(struct event_source *source, struct scanner *scanner)
{
	source->scanner = *scanner;
	source->scanner.wait = wait_for_stream;
	source->scanner.context = source;
	scanner->window = (struct buffer){0};
	source->open = recording_new(source->reader, &scanner->header, scanner->input->name);
	source->latest = source->open;
	return source->open ? 0 : -1;
}

/* With --follow, moves on to the part that the writer has begun since. 1 if there is one. */
static int follow_rotation(struct event_source *source)
{
	struct recording *recording = source->latest;

	if (!source->reader->options.follow ||
	    (recording->last_flags & (BLOCK_LAST | BLOCK_FINAL)) != BLOCK_LAST)
		return 0;
	for (unsigned pauses = 0; pauses < NEXT_PART_PAUSES;) {
		pauses += !writer_is_there(source, source->scanner.input);

		int fd = parts_open_next(source->extent->input->name, recording->id,
					 recording->next_sequence);

		if (fd >= 0) {
			close_fd(&source->later_part.fd);
			source->later_part =
				(struct input){.name = source->extent->input->name, .fd = fd};
			source->writer_is_gone = false;
			scan_file(source, &source->later_part, 0, UINT64_MAX);
			return 1;
		}

		int again = wait_for_stream(source);

		if (again <= 0)
			return again;
		pause_briefly();
	}
	return 0;
}

/* Returns 1 with the next block of a file source's recording. */
static int next_file_block(struct event_source *source)
{
	for (;;) {
		int found = scanner_next(&source->scanner);

		if (found > 0 && source->scanner.header.recording != source->latest->id)
			continue;
		if (found)
			return found;
		if (source->extent->next)
			enter_extent(source, source->extent->next);
		else if ((found = follow_rotation(source)) <= 0)
			return found;
	}
}

static int close_recording(struct event_source *source, struct recording *recording)
{
	LL_DELETE2(source->open, recording, next_open);
	return recording_close(source->reader, recording, &source->scanner);
}

/* Sets `latest` to the recording that a stream's block belongs to. */
static int switch_recording(struct event_source *source)
{
	const struct block_header *header = &source->scanner.header;
	struct recording *recording = source->latest;

	if (recording->last_flags & BLOCK_FINAL) {
		/* Any damage is reported with the block that follows it. */
		uint64_t skipped = source->scanner.skipped;

		source->scanner.skipped = 0;
		if (close_recording(source, recording) < 0)
			return -1;
		source->scanner.skipped = skipped;
	}
	LL_SEARCH_SCALAR2(source->open, recording, id, header->recording, next_open);
	/* A part that starts over is a copy, or out of order: either way it is read alone. */
	if (!recording ||
	    (header->flags & BLOCK_FIRST && header->sequence < recording->next_sequence)) {
		recording = recording_new(source->reader, header, source->scanner.input->name);
		if (!recording)
			return -1;
		LL_PREPEND2(source->open, recording, next_open);
	}
	source->latest = recording;
	return 0;
}

static int refuse_block(struct event_source *source)
{
	source->recording = NULL;
	return recording_damaged(source->reader, source->latest, source->scanner.input->name,
				 "the block at byte %" PRIu64
				 " is malformed or past the format's limits: events are missing",
				 source->scanner.offset);
}

static int load_block(struct event_source *source)
{
	struct trace_reader *reader = source->reader;
	struct scanner *scanner = &source->scanner;

	if (!source->extent && switch_recording(source) < 0)
		return -1;

	int taken = recording_take_block(reader, source->latest, scanner);

	reader->bytes_read += scanner->skipped + scanner->block_size;
	scanner->skipped = 0;
	if (reader->options.progress)
		reader->options.progress(
			reader->options.progress_context, reader->bytes_read,
			reader->catalog.stream_count || reader->options.follow
				? 0
				: MAX(reader->catalog.total_size, reader->bytes_read));
	if (taken <= 0)
		return taken;
	if (!block_decompress(reader->zstd, scanner->payload, scanner->header.size,
			      &source->contents) ||
	    !coder_load_block(&source->latest->coder, &source->contents))
		return refuse_block(source);
	scanner_trim(scanner);
	source->recording = source->latest;
	return 0;
}

static int finish_source(struct event_source *source)
{
	buffer_deinit(&source->contents);
	scanner_deinit(&source->scanner);
	while (source->open) {
		if (close_recording(source, source->open) < 0)
			return -1;
		source->scanner.skipped = 0;
	}
	return 0;
}

/* Returns 1 if the record is an event to send. */
static int read_record(struct event_source *source)
{
	struct recording *recording = source->recording;
	struct event *event = &source->event;
	enum record_result result = coder_read(&recording->coder, event);

	if (result == RECORD_IS_ABSENT) {
		source->recording = NULL;
		return 0;
	}
	if (result == RECORD_IS_MALFORMED)
		return refuse_block(source);
	if (event->type == EVENT_ACCOUNT && !source->reader->options.account)
		return 0;
	if (result == RECORD_IS_REPEAT && !recording->facts.starts_late &&
	    !recording->facts.damaged)
		return 0;

	int64_t wall_clock = recording->origin + event->ts;

	if (wall_clock <= -LIMIT_DURATION || wall_clock >= LIMIT_TIME)
		return refuse_block(source);
	event->ts = wall_clock - source->reader->base;
	source->time = event_time(event);
	return 1;
}

int source_advance(struct event_source *source)
{
	for (;;) {
		while (source->recording) {
			int result = read_record(source);

			if (result)
				return result;
		}

		int found =
			source->extent ? next_file_block(source) : scanner_next(&source->scanner);

		if (found <= 0)
			return found < 0 ? -1 : finish_source(source);
		if (load_block(source) < 0)
			return -1;
	}
}

void source_deinit(struct event_source *source)
{
	close_fd(&source->later_part.fd);
	buffer_deinit(&source->contents);
	scanner_deinit(&source->scanner);
}
