/* Keeps account of a recording's blocks, and tells the user and the sink what is missing. */
#include "store/recording.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/units.h"
#include "store/parts.h"

#define EXACT_IN_JSON ((UINT64_C(1) << 52) - 1)

volatile sig_atomic_t reading_interrupted;

struct recording *recording_new(struct trace_reader *reader, const struct block_header *header,
				const char *name)
{
	if (reader->recording_count == LIMIT_RUNS) {
		notice("cannot read more than %u runs at once; name fewer traces", LIMIT_RUNS);
		return NULL;
	}

	struct recording *recording = NEW(struct recording);

	recording->id = header->recording;
	recording->origin = header->origin;
	recording->facts.name = name;
	coder_init(&recording->coder, &reader->schema);
	/* Each run counts its late ids from 1, and sinks look a name up by its id alone. */
	if (reader->recording_count)
		recording->coder.late_id_salt = header->recording & EXACT_IN_JSON;
	LL_PREPEND(reader->recordings, recording);
	reader->merged |= ++reader->recording_count > 1 || header->flags & BLOCK_MERGED;
	return recording;
}

static int send_gap(struct trace_reader *reader, struct recording *recording, int64_t time)
{
	AUTO_FREE char *reason = (char *)recording->gap.reason;
	struct event event = {.type = EVENT_GAP, .ts = time, .cpu = NONE, .gap = recording->gap};

	recording->gap.reason = NULL;
	if (!reason || !recording->last_run)
		return 0;
	event.run = &recording->last_run->run;
	return reader->sink->write(reader->sink, &event);
}

static int add_gap(struct trace_reader *reader, struct recording *recording, enum gap_kind kind,
		   const char *reason)
{
	if (send_gap(reader, recording, recording->last_time) < 0)
		return -1;
	recording->gap = (struct gap_event){
		.kind = kind, .reason = xstrdup(reason), .count = NONE, .dur = NONE};
	return 0;
}

int recording_damaged(struct trace_reader *reader, struct recording *recording, const char *name,
		      const char *format, ...)
{
	AUTO_BUFFER struct buffer reason = {0};
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&reason, format, arguments);
	va_end(arguments);
	notice("%s: %s", name, buffer_string(&reason));
	reader->damaged = true;
	recording->facts.damaged = true;
	return add_gap(reader, recording, GAP_DAMAGED, reason.data);
}

static int note_late_start(struct trace_reader *reader, struct recording *recording,
			   const struct scanner *scanner)
{
	const char *name = scanner->input->name;

	recording->facts.starts_late = true;
	if (!(scanner->header.flags & BLOCK_RING)) {
		notice("%s begins in the middle of a rotated trace; name the earlier parts too, or their directory",
		       name);
		return 0;
	}

	const char *reason =
		"the start of the run is missing: --keep dropped its oldest parts, or they were not named";

	notice("%s: %s", name, reason);
	return add_gap(reader, recording, GAP_OTHER, reason);
}

static int note_missing(struct trace_reader *reader, struct recording *recording,
			const struct scanner *scanner)
{
	const struct block_header *header = &scanner->header;
	const char *name = scanner->input->name;
	uint32_t missing = header->sequence - recording->next_sequence;
	bool starts_part = header->flags & BLOCK_FIRST;

	if (missing && starts_part && !recording->facts.blocks) {
		if (note_late_start(reader, recording, scanner) < 0)
			return -1;
		missing = 0;
	}
	if (missing && starts_part && recording->last_flags & BLOCK_LAST)
		return recording_damaged(reader, recording, name,
					 "the part before this one is missing, with its events");
	if (missing)
		return recording_damaged(reader, recording, name,
					 "the trace is damaged before byte %" PRIu64
					 ": the events of %s block%s are missing",
					 scanner->offset, show_count(missing).text,
					 missing == 1 ? "" : "s");
	if (scanner->skipped)
		return recording_damaged(reader, recording, name,
					 "the trace is damaged before byte %" PRIu64
					 ": %s could not be read",
					 scanner->offset, show_size(scanner->skipped).text);
	return 0;
}

int recording_take_block(struct trace_reader *reader, struct recording *recording,
			 const struct scanner *scanner)
{
	const struct block_header *header = &scanner->header;

	if (header->sequence < recording->next_sequence || recording->last_flags & BLOCK_FINAL)
		return recording_damaged(reader, recording, scanner->input->name,
					 "the block at byte %" PRIu64
					 " is repeated or out of order, and was left out",
					 scanner->offset);
	if (note_missing(reader, recording, scanner) < 0)
		return -1;
	recording->next_sequence = header->sequence + 1;
	recording->last_flags = header->flags;
	recording->facts.parts += header->flags & BLOCK_FIRST || !recording->facts.blocks;
	recording->facts.blocks++;
	recording->facts.size += scanner->block_size;
	return 1;
}

static int announce(struct trace_reader *reader, struct recording *recording,
		    const struct event *event)
{
	struct coded_run *coded = recording->coder.event_run;
	struct run *run = &coded->run;

	if (reader->run_count == LIMIT_RUNS)
		return fail("cannot read more than %u runs at once; name fewer traces", LIMIT_RUNS);
	GROW(reader->run_recordings, reader->run_capacity, reader->run_count + 1);
	reader->run_recordings[reader->run_count] = recording;
	run->index = reader->run_count++;
	run->merged = reader->merged || run->index;
	run->shift = run->start - reader->base;
	coded->announced = true;

	struct event header = {.type = EVENT_HEADER, .run = run, .ts = run->shift, .cpu = NONE};

	return reader->sink->write(reader->sink, event->type == EVENT_HEADER ? event : &header);
}

int recording_send(struct trace_reader *reader, struct recording *recording,
		   const struct event *event)
{
	struct coded_run *run = recording->coder.event_run;

	if (!run->announced && announce(reader, recording, event) < 0)
		return -1;
	if (!recording->last_run)
		recording->last_time = run->run.shift;
	recording->last_run = run;
	/* Each part repeats the header. */
	if (event->type == EVENT_HEADER)
		return 0;

	int64_t time = event_time(event);

	if (recording->gap.reason) {
		uint64_t stretch = (uint64_t)time - (uint64_t)recording->last_time;

		recording->gap.dur = stretch < LIMIT_DURATION ? (int64_t)stretch : NONE;
		if (send_gap(reader, recording, time) < 0)
			return -1;
	}
	recording->last_time = time;
	/* A copy of a damaged trace counts as damaged too. */
	if (event->type == EVENT_GAP && event->gap.kind == GAP_DAMAGED) {
		if (!recording->facts.damaged)
			notice("%s was made from a damaged trace: events are missing",
			       recording->facts.name);
		reader->damaged = recording->facts.damaged = true;
	}
	return reader->sink->write(reader->sink, event);
}

/* Its writer may have finished the file since the reading began. */
static bool has_grown(const struct input *input)
{
	struct stat status;

	return input->fd >= 0 && fstat(input->fd, &status) == 0 &&
	       (uint64_t)status.st_size > input->size;
}

static const char *why_cut(const struct trace_reader *reader, const struct recording *recording,
			   const struct input *input)
{
	if (reading_interrupted)
		return "reading was interrupted, so the end of the trace is missing";
	if (!input->is_stream && !reader->options.follow &&
	    (is_being_written(input->fd, recording->id) || has_grown(input)))
		return "the trace is still being written, so its end is missing; --follow waits for it";
	return "the trace is cut short: the events after its last whole block are missing";
}

static int note_end(struct trace_reader *reader, struct recording *recording,
		    const struct scanner *scanner)
{
	const struct input *input = scanner->input;

	if (!(recording->last_flags & BLOCK_LAST)) {
		recording->facts.cut_short = true;
		return recording_damaged(reader, recording, input->name, "%s",
					 why_cut(reader, recording, input));
	}
	if (!(recording->last_flags & BLOCK_FINAL)) {
		recording->facts.ends_early = true;
		notice("%s ends in the middle of a rotated trace; name the later parts too, or their directory",
		       input->name);
	}
	if (scanner->skipped)
		return recording_damaged(
			reader, recording, input->name,
			"the trace is damaged: %s after its last block could not be read",
			show_size(scanner->skipped).text);
	return 0;
}

int recording_close(struct trace_reader *reader, struct recording *recording,
		    const struct scanner *scanner)
{
	if (recording->coder.skipped_records)
		notice("%s has events of a newer kind, which were left out; a newer iotrace shows them",
		       recording->facts.name);
	coder_deinit(&recording->coder);
	if (note_end(reader, recording, scanner) < 0)
		return -1;
	return send_gap(reader, recording, recording->last_time);
}

void recording_free(struct recording *recording)
{
	coder_deinit(&recording->coder);
	coder_free_runs(&recording->coder);
	free((char *)recording->gap.reason);
	free(recording);
}
