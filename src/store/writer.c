/* The sink that writes a trace: when a block ends, and when a part does. */
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/output.h"
#include "store/block_queue.h"
#include "store/coder.h"
#include "store/parts.h"
#include "store/store.h"

enum {
	/* A merge holds one block of each trace in memory. */
	BLOCK_SIZE = 96 << 10,
	BLOCK_NEW_FILES = 512,
	SMALLEST_BLOCK_SIZE = 512,
	/* Losing a block loses the stacks of at most this many others. */
	EPOCH_BLOCKS = 64,
	EPOCH_WEIGHT = 8 << 20,
	THOROUGH_LEVEL = 7,
	QUICK_LEVEL = 1,
};

/* Ticks come at least twice a second, so no event waits for a whole one. */
#define FLUSH_INTERVAL (400 * MILLISECOND)
/* A program that fills blocks faster than this would be slowed by a high compression level. */
#define BUSY_TIME_PER_BYTE 1000

/* A JIT frame's name, kept to repeat its EVENT_NAME in later parts. */
struct given_name {
	uint64_t key[2]; /* the run's index and the late id */
	uint64_t part;	 /* the last that has it */
	struct frame frame;
	UT_hash_handle hh;
};

struct trace_writer {
	struct sink sink;
	struct output output;
	struct store_options options;
	struct parts parts;
	struct coder coder;
	struct block_header header; /* of the block being filled */
	struct block_queue queue;
	uint64_t part_size_bound; /* the most that the part holds once the queue is empty */
	size_t block_size;
	unsigned epoch_blocks;
	bool is_stream;
	bool failed;
	bool part_is_full;
	const struct run *run; /* the latest event's; NULL before the first */
	uint64_t part;
	int64_t time, block_time, part_time; /* of the latest event, and the first of each */
	int64_t written_at;		     /* by the clock */
	struct given_name *names;
};

static int refuse_size(void)
{
	return fail(
		"cannot record an event that is past the limits of the trace format; lower -s, or merge fewer traces");
}

static int compression_level(const struct trace_writer *writer, size_t size)
{
	bool busy =
		size >= BLOCK_SIZE / 8 &&
		(uint64_t)writer->time - (uint64_t)writer->block_time < size * BUSY_TIME_PER_BYTE;

	return busy ? QUICK_LEVEL : THOROUGH_LEVEL;
}

/* A part's first and last blocks are in the file when this returns. */
static int send_block(struct trace_writer *writer, size_t size)
{
	struct raw_block block = {writer->header, compression_level(writer, size), {{0}}};
	AUTO_BUFFER struct buffer sizes = {0};

	coder_put_sizes(&writer->coder, &sizes);
	block.pieces[0] = sizes;
	memcpy(block.pieces + 1, writer->coder.out, sizeof(writer->coder.out));
	return block.header.flags & (BLOCK_FIRST | BLOCK_LAST) ||
			       (writer->is_stream && writer->options.caller_writes_streams)
		       ? block_queue_write(&writer->queue, &block)
		       : block_queue_add(&writer->queue, &block);
}

/* A block's size in the file is known only once it is written, which is awaited near the limit. */
static int check_part_size(struct trace_writer *writer, size_t added)
{
	uint64_t limit = writer->options.rotate_size;
	uint64_t margin = 2 * writer->block_size;

	writer->part_size_bound += 2 * added + SMALLEST_BLOCK_SIZE;
	if (!limit || writer->part_size_bound + margin <= limit)
		return 0;
	if (block_queue_wait(&writer->queue) < 0)
		return -1;
	writer->part_size_bound = writer->output.written;
	writer->part_is_full = writer->output.written + margin > limit;
	return 0;
}

static int write_block(struct trace_writer *writer, unsigned flags)
{
	struct block_header *header = &writer->header;
	size_t size = coder_block_size(&writer->coder);

	/* The margin is for the sizes, and for what compression and stuffing can add. */
	if (size > LIMIT_BLOCK - LIMIT_BLOCK / 4)
		return refuse_size();
	header->flags |= flags;
	if (send_block(writer, size) < 0)
		return -1;
	header->flags &= BLOCK_RING | BLOCK_MERGED;
	header->sequence++;

	bool new_epoch = flags & BLOCK_LAST || ++writer->epoch_blocks == EPOCH_BLOCKS ||
			 writer->coder.stacks.symbols.weight > EPOCH_WEIGHT;

	if (new_epoch)
		writer->epoch_blocks = 0;
	coder_start_block(&writer->coder, new_epoch);
	writer->block_time = writer->time;
	writer->written_at = clock_now();
	return check_part_size(writer, size);
}

static int put_record(struct trace_writer *writer, const struct event *event, bool repeated_name)
{
	coder_write(&writer->coder, event, repeated_name);
	return writer->coder.failed ? refuse_size() : 0;
}

/* The header goes out at once, so that even a trace that is cut early says what it is of. */
static int start_part(struct trace_writer *writer, const struct event *header)
{
	if (writer->output.is_file)
		mark_being_written(writer->output.fd, writer->header.recording);
	writer->part_time = writer->time;
	writer->part_size_bound = writer->output.written;
	if (put_record(writer, header, false) < 0 || write_block(writer, BLOCK_FIRST) < 0)
		return -1;
	writer->part_is_full = false;
	return 0;
}

static struct event header_of(const struct run *run)
{
	return (struct event){.type = EVENT_HEADER, .run = run, .ts = run->shift, .cpu = NONE};
}

static int rotate(struct trace_writer *writer)
{
	struct event header = header_of(writer->run);
	/* Keeps the lock, which tells a follower that another part is coming. */
	AUTO_CLOSE int finished UNUSED = fcntl(writer->output.fd, F_DUPFD_CLOEXEC, 3);

	if (write_block(writer, BLOCK_LAST) < 0 || output_close(&writer->output) < 0 ||
	    parts_retire(&writer->parts) < 0 ||
	    output_open(&writer->output, writer->parts.path, OUTPUT_PRIVATE | OUTPUT_KEEP_OLD) <
		    0 ||
	    output_start(&writer->output) < 0)
		return -1;
	writer->part++;
	coder_forget_runs(&writer->coder);
	return start_part(writer, &header);
}

static int start(struct trace_writer *writer, const struct event *event)
{
	const struct run *run = event->run;
	struct block_header *header = &writer->header;
	struct event made = header_of(run);

	if (output_start(&writer->output) < 0 ||
	    (writer->output.is_file &&
	     parts_init(&writer->parts, writer->output.name, writer->options.keep,
			writer->output.flags & OUTPUT_APPEND) < 0))
		return -1;
	if (getrandom(&header->recording, sizeof(header->recording), GRND_NONBLOCK) < 0)
		header->recording = (uint64_t)clock_read(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
	header->origin = run->start - run->shift;
	header->flags = (writer->options.keep ? BLOCK_RING : 0) | (run->merged ? BLOCK_MERGED : 0);
	writer->run = run;
	coder_start_block(&writer->coder, true);
	return start_part(writer, event->type == EVENT_HEADER ? event : &made);
}

static struct given_name *find_name(const struct trace_writer *writer, const struct event *event,
				    uint64_t late_id)
{
	uint64_t key[2] = {event->run->index, late_id};
	struct given_name *name;

	HASH_FIND(hh, writer->names, key, sizeof(key), name);
	return name;
}

static void keep_name(struct trace_writer *writer, const struct event *event)
{
	struct given_name *name = find_name(writer, event, event->name.late_id);

	if (!name) {
		name = NEW(struct given_name);
		name->key[0] = event->run->index;
		name->key[1] = event->name.late_id;
		HASH_ADD(hh, writer->names, key, sizeof(name->key), name);
	}
	frame_deinit(&name->frame);
	frame_copy(&name->frame, &event->name);
	name->part = writer->part;
}

/* Gives this part the names that only earlier ones have for the event's frames. */
static int repeat_names(struct trace_writer *writer, const struct event *event)
{
	for (size_t i = 0; i < event->stack->depth; i++) {
		uint64_t late_id = event->stack->frames[i].late_id;
		struct given_name *name = late_id ? find_name(writer, event, late_id) : NULL;

		if (!name || name->part == writer->part)
			continue;

		struct event repeat = {.type = EVENT_NAME,
				       .run = event->run,
				       .ts = event->ts,
				       .cpu = NONE,
				       .name = name->frame};

		name->part = writer->part;
		if (put_record(writer, &repeat, true) < 0)
			return -1;
	}
	return 0;
}

static bool part_is_over(const struct trace_writer *writer)
{
	int64_t limit = writer->options.rotate_time;

	return writer->part_is_full || (limit && writer->time - limit >= writer->part_time);
}

static bool block_is_full(const struct trace_writer *writer)
{
	const struct coder *coder = &writer->coder;

	return coder_block_size(coder) >= writer->block_size ||
	       coder->last.new_files >= BLOCK_NEW_FILES || coder->texts.weight > EPOCH_WEIGHT ||
	       coder->stacks.symbols.weight > EPOCH_WEIGHT;
}

static int put_event(struct trace_writer *writer, const struct event *event)
{
	struct coder *coder = &writer->coder;

	writer->time = event_time(event);
	if (!writer->run) {
		if (start(writer, event) < 0)
			return -1;
		if (event->type == EVENT_HEADER)
			return 0;
	}
	/* No new part for the end event alone: --keep might then delete the last calls. */
	if (part_is_over(writer) && event->type != EVENT_END && rotate(writer) < 0)
		return -1;
	writer->run = event->run;
	if (event->type == EVENT_NAME && writer->output.is_file)
		keep_name(writer, event);
	if (writer->names && writer->part && event->stack &&
	    !stack_is_defined(coder, event->stack) && repeat_names(writer, event) < 0)
		return -1;
	if (put_record(writer, event, false) < 0)
		return -1;
	return block_is_full(writer) ? write_block(writer, 0) : 0;
}

static int note_result(struct trace_writer *writer, int result)
{
	writer->failed |= result < 0;
	return result;
}

static int writer_write(struct sink *sink, const struct event *event)
{
	struct trace_writer *writer = container_of(sink, struct trace_writer, sink);

	return note_result(writer, put_event(writer, event));
}

static int writer_flush(struct sink *sink, enum flush_reason reason)
{
	struct trace_writer *writer = container_of(sink, struct trace_writer, sink);

	if (writer->run && reason == FLUSH_ROTATE && writer->output.is_file)
		return note_result(writer, rotate(writer));
	if (writer->coder.out[COLUMN_RECORDS].size &&
	    (writer->is_stream || clock_now() - writer->written_at >= FLUSH_INTERVAL))
		return note_result(writer, write_block(writer, 0));
	return note_result(writer, block_queue_status(&writer->queue));
}

static void free_name(struct given_name *name)
{
	frame_deinit(&name->frame);
	free(name);
}

static int writer_finish(struct sink *sink)
{
	AUTO_FREE struct trace_writer *writer = container_of(sink, struct trace_writer, sink);

	if (writer->run && !writer->failed)
		note_result(writer, write_block(writer, BLOCK_LAST | BLOCK_FINAL));
	block_queue_deinit(&writer->queue);
	note_result(writer, output_close(&writer->output));
	HASH_RELEASE(writer->names, free_name);
	coder_deinit(&writer->coder);
	coder_free_runs(&writer->coder);
	parts_deinit(&writer->parts);
	return writer->failed ? -1 : 0;
}

static int check_output(struct trace_writer *writer)
{
	const struct store_options *options = &writer->options;
	const struct output *output = &writer->output;
	struct stat status;

	if (output->is_terminal)
		return fail("will not write a binary trace to a terminal; name a file with -o");
	if (!output->is_file && (options->rotate_size || options->rotate_time || options->keep))
		return fail("cannot rotate %s, which is not a regular file; name one with -o",
			    output->name);
	if (fstat(output->fd, &status) < 0)
		return fail("cannot write to %s: %m; choose another place with -o", output->name);
	if (output->is_file && output->flags & OUTPUT_APPEND &&
	    status.st_size >= BLOCK_MARKER_SIZE && !file_has_marker(output->name))
		return fail(
			"cannot append to %s, which is not a binary trace; leave out -A, or choose another name",
			output->name);
	writer->is_stream = !S_ISREG(status.st_mode);
	/* What is appended to counts towards the first part's size. */
	if (output->flags & OUTPUT_APPEND)
		writer->output.written = (uint64_t)status.st_size;
	return 0;
}

struct sink *store_sink_open(const struct destination *to, const struct store_options *options)
{
	struct trace_writer *writer = NEW(struct trace_writer);

	writer->sink = (struct sink){writer_write, writer_flush, writer_finish};
	writer->options = *options;
	writer->header.version = FORMAT_VERSION;
	writer->block_size = BLOCK_SIZE;
	if (options->rotate_size)
		writer->block_size =
			MAX(MIN(options->rotate_size / 16, BLOCK_SIZE), SMALLEST_BLOCK_SIZE);
	block_queue_init(&writer->queue, &writer->output);
	coder_init(&writer->coder, NULL);
	if (output_open(&writer->output, to->name,
			OUTPUT_PRIVATE | (to->append ? OUTPUT_APPEND : OUTPUT_KEEP_OLD)) < 0 ||
	    check_output(writer) < 0) {
		writer_finish(&writer->sink);
		return NULL;
	}
	return &writer->sink;
}
