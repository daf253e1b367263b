/* From blocks to events, over the parts of a recording or down a stream. */
#include <inttypes.h>

#include "base/error.h"
#include "store/parts.h"
#include "store/reader.h"

/* How long to wait for a next part whose writer cannot be seen, as on another machine. */
enum { NEXT_PART_PAUSES = 100 };

static int wait_for_stream(void *context)
{
	struct lane *lane = context;

	if (sink_flush(lane->reader->sink, FLUSH_TICK) < 0)
		return -1;
	return !reading_interrupted;
}

static bool writer_is_there(struct lane *lane, const struct input *input)
{
	bool there = is_being_written(input->fd, lane->latest->id);

	lane->saw_writer |= there;
	return there;
}

static int wait_for_growth(void *context)
{
	struct lane *lane = context;
	const struct input *input = lane->scanner.input;

	if (lane->latest->last_flags & BLOCK_LAST || lane->writer_is_gone)
		return 0;
	/* One more read takes what the writer wrote last. */
	lane->writer_is_gone = !writer_is_there(lane, input) && lane->saw_writer;

	int again = wait_for_stream(lane);

	if (again > 0 && lane->saw_writer)
		pause_briefly();
	else if (again > 0)
		pause_for_unseen_writer(input, &lane->pauses);
	return again;
}

static void scan_file(struct lane *lane, const struct input *input, uint64_t start, uint64_t end)
{
	uint64_t skipped = lane->scanner.skipped;

	scanner_deinit(&lane->scanner);
	lane->scanner = (struct scanner){.input = input,
					 .offset = start,
					 .end = end,
					 .skipped = skipped,
					 .wait = end == UINT64_MAX ? wait_for_growth : NULL,
					 .context = lane};
}

static void enter_extent(struct lane *lane, const struct extent *extent)
{
	bool grows = lane->reader->options.follow && extent->ends_file && !extent->next &&
		     !(extent->last.flags & BLOCK_LAST);

	lane->extent = extent;
	scan_file(lane, extent->input, extent->start, grows ? UINT64_MAX : extent->end);
}

int lane_init_files(struct lane *lane, const struct extent *first)
{
	enter_extent(lane, first);
	lane->open = recording_new(lane->reader, &first->first, first->input->name);
	lane->latest = lane->open;
	if (!lane->open)
		return -1;
	/* It may die before the reading has caught up with it. */
	for (; first && lane->reader->options.follow; first = first->next)
		writer_is_there(lane, first->input);
	return 0;
}

int lane_init_stream(struct lane *lane, struct scanner *scanner)
{
	lane->scanner = *scanner;
	lane->scanner.wait = wait_for_stream;
	lane->scanner.context = lane;
	scanner->window = (struct buffer){0};
	lane->open = recording_new(lane->reader, &scanner->header, scanner->input->name);
	lane->latest = lane->open;
	return lane->open ? 0 : -1;
}

/* With --follow, moves on to the part that the writer has begun since. 1 if there is one. */
static int follow_rotation(struct lane *lane)
{
	struct recording *recording = lane->latest;

	if (!lane->reader->options.follow ||
	    (recording->last_flags & (BLOCK_LAST | BLOCK_FINAL)) != BLOCK_LAST)
		return 0;
	for (unsigned pauses = 0; pauses < NEXT_PART_PAUSES;) {
		pauses += !writer_is_there(lane, lane->scanner.input);

		int fd = parts_open_next(lane->extent->input->name, recording->id,
					 recording->next_sequence);

		if (fd >= 0) {
			close_fd(&lane->later_part.fd);
			lane->later_part =
				(struct input){.name = lane->extent->input->name, .fd = fd};
			lane->writer_is_gone = false;
			scan_file(lane, &lane->later_part, 0, UINT64_MAX);
			return 1;
		}

		int again = wait_for_stream(lane);

		if (again <= 0)
			return again;
		pause_briefly();
	}
	return 0;
}

/* Returns 1 with the next block of a file lane's recording. */
static int next_file_block(struct lane *lane)
{
	for (;;) {
		int found = scanner_next(&lane->scanner);

		if (found > 0 && lane->scanner.header.recording != lane->latest->id)
			continue;
		if (found)
			return found;
		if (lane->extent->next)
			enter_extent(lane, lane->extent->next);
		else if ((found = follow_rotation(lane)) <= 0)
			return found;
	}
}

static int close_recording(struct lane *lane, struct recording *recording)
{
	LL_DELETE2(lane->open, recording, next_open);
	return recording_close(lane->reader, recording, &lane->scanner);
}

/* Sets `latest` to the recording that a stream's block belongs to. */
static int switch_recording(struct lane *lane)
{
	const struct block_header *header = &lane->scanner.header;
	struct recording *recording = lane->latest;

	if (recording->last_flags & BLOCK_FINAL) {
		/* Any damage is told of with the block that follows it. */
		uint64_t skipped = lane->scanner.skipped;

		lane->scanner.skipped = 0;
		if (close_recording(lane, recording) < 0)
			return -1;
		lane->scanner.skipped = skipped;
	}
	LL_SEARCH_SCALAR2(lane->open, recording, id, header->recording, next_open);
	/* A part that starts over is a copy, or out of order: either way it is read alone. */
	if (!recording ||
	    (header->flags & BLOCK_FIRST && header->sequence < recording->next_sequence)) {
		recording = recording_new(lane->reader, header, lane->scanner.input->name);
		if (!recording)
			return -1;
		LL_PREPEND2(lane->open, recording, next_open);
	}
	lane->latest = recording;
	return 0;
}

static int refuse_block(struct lane *lane)
{
	lane->recording = NULL;
	return recording_damaged(lane->reader, lane->latest, lane->scanner.input->name,
				 "the block at byte %" PRIu64
				 " is malformed or past the format's limits: events are missing",
				 lane->scanner.offset);
}

static int load_block(struct lane *lane)
{
	struct trace_reader *reader = lane->reader;
	struct scanner *scanner = &lane->scanner;

	if (!lane->extent && switch_recording(lane) < 0)
		return -1;

	int taken = recording_take_block(reader, lane->latest, scanner);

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
			      &lane->contents) ||
	    !coder_load_block(&lane->latest->coder, &lane->contents))
		return refuse_block(lane);
	scanner_trim(scanner);
	lane->recording = lane->latest;
	return 0;
}

static int finish_lane(struct lane *lane)
{
	buffer_deinit(&lane->contents);
	scanner_deinit(&lane->scanner);
	while (lane->open) {
		if (close_recording(lane, lane->open) < 0)
			return -1;
		lane->scanner.skipped = 0;
	}
	return 0;
}

/* Returns 1 if the record is an event to send. */
static int read_record(struct lane *lane)
{
	struct recording *recording = lane->recording;
	struct event *event = &lane->event;
	enum record_result result = coder_read(&recording->coder, event);

	if (result == RECORD_IS_ABSENT) {
		lane->recording = NULL;
		return 0;
	}
	if (result == RECORD_IS_MALFORMED)
		return refuse_block(lane);
	if (result == RECORD_IS_REPEAT && !recording->facts.starts_late &&
	    !recording->facts.damaged)
		return 0;

	int64_t wall_clock = recording->origin + event->ts;

	if (wall_clock <= -LIMIT_DURATION || wall_clock >= LIMIT_TIME)
		return refuse_block(lane);
	event->ts = wall_clock - lane->reader->base;
	lane->time = event_time(event);
	return 1;
}

int lane_advance(struct lane *lane)
{
	for (;;) {
		while (lane->recording) {
			int result = read_record(lane);

			if (result)
				return result;
		}

		int found = lane->extent ? next_file_block(lane) : scanner_next(&lane->scanner);

		if (found <= 0)
			return found < 0 ? -1 : finish_lane(lane);
		if (load_block(lane) < 0)
			return -1;
	}
}

void lane_deinit(struct lane *lane)
{
	close_fd(&lane->later_part.fd);
	buffer_deinit(&lane->contents);
	scanner_deinit(&lane->scanner);
}
