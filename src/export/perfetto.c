/* A timeline in Chrome's JSON trace format, which Perfetto opens. */
#include "base/clock.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/output.h"
#include "export/row.h"

enum {
	/* No task has an id from here on (PID_MAX_LIMIT), so later runs' tasks get these. */
	FIRST_SPARE_ID = 4 * 1024 * 1024,
	/* Signal handlers can nest blocked calls, but not this deeply. */
	MOST_OPEN_CALLS = 16,
};

/* A call whose end is not known yet. */
struct unfinished_slice {
	int64_t ts;
	bool is_pending;       /* it may still return */
	struct buffer members; /* all of its record but `ph` and `dur` */
	struct unfinished_slice *next;
};

/* A thread. The one whose tid is the pid also stands for the process. */
struct track {
	struct track_key {
		uint32_t run;
		pid_t tid;
	} key;
	int64_t id;
	bool thread_named, process_named;
	struct text *comm;
	struct unfinished_slice *open_calls;
	UT_hash_handle hh;
};

struct perfetto_sink {
	struct sink sink;
	struct output output;
	struct export_options options;
	struct export_row row;
	struct late_names names;
	struct track *tracks;
	int64_t spare_ids, slice_ids, latest;
	bool has_records;
};

/* Where an event is drawn. */
struct event_tracks {
	struct track *process, *thread;
};

static void put_microseconds(struct buffer *out, int64_t time)
{
	time = MAX(time, 0);
	buffer_put_int(out, time / MICROSECOND);
	/* Print a 1 before the fraction to keep its leading zeros, then overwrite it with '.'. */
	buffer_put_int(out, MICROSECOND + time % MICROSECOND);
	out->data[out->size - 4] = '.';
}

static int64_t end_of(int64_t ts, int64_t dur)
{
	ts = MAX(ts, 0);
	return ts + MIN(MAX(dur, 0), INT64_MAX - ts);
}

/* The caller adds members, each after a comma, and the closing brace. */
static struct buffer *begin_record(struct perfetto_sink *perfetto, char phase)
{
	struct buffer *out = &perfetto->output.buffer;

	buffer_puts(out, perfetto->has_records ? ",\n{\"ph\":\"" : "\n{\"ph\":\"");
	buffer_putc(out, phase);
	buffer_putc(out, '"');
	perfetto->has_records = true;
	return out;
}

static void put_heading(struct buffer *out, struct event_tracks place, int64_t ts,
			const char *category, const char *name)
{
	json_int(out, "pid", place.process->id);
	json_int(out, "tid", place.thread->id);
	json_key(out, "ts");
	put_microseconds(out, ts);
	json_string(out, "cat", category);
	json_string(out, "name", name);
}

static struct track *find_track(struct perfetto_sink *perfetto, const struct run *run, pid_t tid)
{
	struct track_key key = {run->index, tid};
	struct track *track;

	HASH_FIND(hh, perfetto->tracks, &key, sizeof(key), track);
	if (track)
		return track;

	bool keeps_id = run->index == 0 && tid > 0 && tid < FIRST_SPARE_ID;

	track = NEW(struct track);
	track->key = key;
	track->id = keeps_id ? tid : FIRST_SPARE_ID + perfetto->spare_ids++;
	HASH_ADD(hh, perfetto->tracks, key, sizeof(key), track);
	return track;
}

static void name_track(struct perfetto_sink *perfetto, const struct event *event,
		       struct event_tracks place, bool is_process)
{
	const struct track *track = is_process ? place.process : place.thread;
	struct buffer *out = begin_record(perfetto, 'M');
	AUTO_BUFFER struct buffer name = {0};

	if (is_process && event->run->merged && event->run->host)
		buffer_printf(&name, "%s: ", event->run->host);
	buffer_puts(&name, event->comm ? event->comm->data : event->tid ? "?" : "iotrace");
	if (track->key.tid && track->id != track->key.tid)
		buffer_printf(&name, " [%d]", track->key.tid);
	put_heading(out, place, 0, "__metadata", is_process ? "process_name" : "thread_name");
	json_open(out, "args");
	json_string(out, "name", buffer_string(&name));
	buffer_puts(out, "}}");
}

/* Names the event's thread and process when they are new or renamed. */
static struct event_tracks find_place(struct perfetto_sink *perfetto, const struct event *event)
{
	struct event_tracks place = {.process = find_track(perfetto, event->run, event->pid)};

	place.thread = find_track(perfetto, event->run, event->tid);

	bool renamed = !place.thread->thread_named ||
		       (event->comm && !text_equal(event->comm, place.thread->comm));

	if (!place.process->process_named || (renamed && place.thread == place.process))
		name_track(perfetto, event, place, true);
	if (renamed) {
		name_track(perfetto, event, place, false);
		text_replace(&place.thread->comm, text_ref(event->comm));
	}
	place.process->process_named = place.thread->thread_named = true;
	return place;
}

/* The timeline itself shows the others. */
static bool is_detail(enum column_id column)
{
	return column != COLUMN_ts && column != COLUMN_dur && column != COLUMN_pid &&
	       column != COLUMN_tid && column != COLUMN_comm && column != COLUMN_name &&
	       column != COLUMN_op && column != COLUMN_arch && column != COLUMN_time;
}

static void put_call_members(struct perfetto_sink *perfetto, struct buffer *out,
			     const struct event *event, struct event_tracks place)
{
	struct export_row *row = &perfetto->row;

	row_set_call(row, event, &perfetto->options);
	row_add_site(row, event->stack, &perfetto->names);
	put_heading(out, place, event->ts, op_name(event->call.op), event->call.row->name);
	json_open(out, "args");
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (!row->cells[i].filled || !is_detail(i))
			continue;
		json_key(out, columns[i].name);
		if (columns[i].type == TYPE_INTEGER)
			buffer_put_int(out, row->cells[i].number);
		else if (columns[i].type == TYPE_JSON)
			buffer_put(out, cell_text(row, i), row->cells[i].size);
		else
			escape_json(out, cell_text(row, i), row->cells[i].size);
	}
	buffer_puts(out, "}}");
}

static struct buffer *begin_slice(struct perfetto_sink *perfetto, int64_t dur)
{
	struct buffer *out = begin_record(perfetto, 'X');

	json_key(out, "dur");
	put_microseconds(out, dur);
	return out;
}

/* One end of a slice that may overlap others: 'b' starts one, and 'e' ends the latest. */
static struct buffer *begin_async(struct perfetto_sink *perfetto, char phase)
{
	struct buffer *out = begin_record(perfetto, phase);

	perfetto->slice_ids += phase == 'b';
	json_int(out, "id", perfetto->slice_ids);
	return out;
}

static void put_request(struct perfetto_sink *perfetto, const struct event *event,
			struct event_tracks place)
{
	const struct call_event *call = &event->call;

	put_call_members(perfetto, begin_async(perfetto, 'b'), event, place);
	put_heading(begin_async(perfetto, 'e'), place, end_of(event->ts, call->dur),
		    op_name(call->op), call->row->name);
	buffer_putc(&perfetto->output.buffer, '}');
}

static void drop_open_call(struct track *thread, struct unfinished_slice *call)
{
	LL_DELETE(thread->open_calls, call);
	buffer_deinit(&call->members);
	free(call);
}

/* A call that never returned lasts as long as its thread was watched. */
static void end_open_calls(struct perfetto_sink *perfetto, struct track *thread, int64_t end)
{
	while (thread->open_calls) {
		struct unfinished_slice *call = thread->open_calls;

		buffer_put(begin_slice(perfetto, MAX(end, 0) - MAX(call->ts, 0)),
			   call->members.data, call->members.size);
		drop_open_call(thread, call);
	}
}

static void put_call(struct perfetto_sink *perfetto, const struct event *event,
		     struct event_tracks place)
{
	struct unfinished_slice *call;
	size_t count;

	LL_SEARCH_SCALAR(place.thread->open_calls, call, ts, event->ts);
	if (call && call->is_pending)
		drop_open_call(place.thread, call);
	if (event->type == EVENT_CALL &&
	    (event->call.flags & (CALL_RETURNED | CALL_LEFT) || event->call.dur != NONE)) {
		put_call_members(perfetto, begin_slice(perfetto, MAX(event->call.dur, 0)), event,
				 place);
		return;
	}
	LL_COUNT(place.thread->open_calls, call, count);
	if (count == MOST_OPEN_CALLS)
		end_open_calls(perfetto, place.thread, event->ts);
	call = NEW(struct unfinished_slice);
	call->ts = event->ts;
	call->is_pending = event->type == EVENT_PENDING;
	put_call_members(perfetto, &call->members, event, place);
	LL_APPEND(place.thread->open_calls, call);
}

/* The caller adds the members of `args`, and two closing braces. */
static struct buffer *begin_instant(struct perfetto_sink *perfetto, const struct event *event,
				    const char *category, const char *name)
{
	struct event_tracks place = find_place(perfetto, event);
	struct buffer *out = begin_record(perfetto, 'i');

	put_heading(out, place, event->ts, category, name);
	buffer_puts(out, ",\"s\":\"t\",\"args\":{");
	return out;
}

static void put_probe(struct perfetto_sink *perfetto, const struct event *event)
{
	const struct probe_event *probe = &event->probe;
	AUTO_FREE char *name = xasprintf("%s:%s", probe->provider ? probe->provider->data : "?",
					 probe->name ? probe->name->data : "?");
	struct buffer *out = begin_instant(perfetto, event, "probe", name);

	json_key(out, "args");
	probe_put_args(out, probe);
	buffer_puts(out, "}}");
}

static void put_gap(struct perfetto_sink *perfetto, const struct event *event)
{
	const struct gap_event *gap = &event->gap;
	struct buffer *out = begin_instant(perfetto, event, "gap", "gap");

	json_string(out, "kind", gap_kind_name(gap->kind));
	json_string(out, "reason", gap->reason);
	if (gap->count != NONE)
		json_int(out, "count", gap->count);
	buffer_puts(out, "}}");
	if (gap->dur <= 0)
		return;

	struct event_tracks place = find_place(perfetto, event);

	put_heading(begin_async(perfetto, 'b'), place, MAX(event->ts, 0) - gap->dur, "gap", "gap");
	buffer_putc(out, '}');
	put_heading(begin_async(perfetto, 'e'), place, event->ts, "gap", "gap");
	buffer_putc(out, '}');
}

static void put_signal(struct perfetto_sink *perfetto, const struct event *event)
{
	const char *name = signal_name(event->signal.number);

	buffer_puts(begin_instant(perfetto, event, "signal", name ? name : "signal"), "}}");
}

/*
 * The thread exits, or its program is replaced. By then each call that was cut short has had its
 * event. A pending one has returned unseen, or is the exec, whose event is about to come.
 */
static void leave_thread(struct perfetto_sink *perfetto, const struct event *event, pid_t tid)
{
	struct track *thread = find_track(perfetto, event->run, tid);
	struct unfinished_slice *call, *next;

	LL_FOREACH_SAFE (thread->open_calls, call, next)
		if (call->is_pending)
			drop_open_call(thread, call);
	end_open_calls(perfetto, thread, event->ts);
}

static void note_exec(struct perfetto_sink *perfetto, const struct event *event)
{
	leave_thread(perfetto, event, event->tid);
	if (event->exec.former_tid)
		leave_thread(perfetto, event, event->exec.former_tid);
}

static void put_exit(struct perfetto_sink *perfetto, const struct event *event)
{
	const struct exit_event *exit = &event->exit;

	leave_thread(perfetto, event, event->tid);
	buffer_printf(begin_instant(perfetto, event, "process", "exit"), "\"%s\":%d}}",
		      exit->signal ? "signal" : "status",
		      exit->signal ? exit->signal : exit->status);
}

static void put_event(struct perfetto_sink *perfetto, const struct event *event)
{
	if (event_is_call(event) && event->call.async == ASYNC_NONE)
		put_call(perfetto, event, find_place(perfetto, event));
	else if (event->type == EVENT_CALL)
		put_request(perfetto, event, find_place(perfetto, event));
	else if (event->type == EVENT_PROBE)
		put_probe(perfetto, event);
	else if (event->type == EVENT_GAP)
		put_gap(perfetto, event);
	else if (event->type == EVENT_SIGNAL)
		put_signal(perfetto, event);
	else if (event->type == EVENT_EXEC)
		note_exec(perfetto, event);
	else if (event->type == EVENT_EXIT)
		put_exit(perfetto, event);
	else if (event->type == EVENT_NAME)
		late_names_add(&perfetto->names, &event->name);
}

static int perfetto_write(struct sink *sink, const struct event *event)
{
	struct perfetto_sink *perfetto = container_of(sink, struct perfetto_sink, sink);
	int64_t end = end_of(event->ts, event_is_call(event) ? event->call.dur : 0);

	if (!perfetto->output.started) {
		if (output_start(&perfetto->output) < 0)
			return -1;
		buffer_puts(&perfetto->output.buffer,
			    "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	}
	perfetto->latest = MAX(perfetto->latest, end);
	put_event(perfetto, event);
	return output_commit(&perfetto->output);
}

static int perfetto_flush(struct sink *sink, UNUSED enum flush_reason reason)
{
	return output_flush(&container_of(sink, struct perfetto_sink, sink)->output);
}

static int perfetto_finish(struct sink *sink)
{
	AUTO_FREE struct perfetto_sink *perfetto = container_of(sink, struct perfetto_sink, sink);

	for (struct track *track = perfetto->tracks; track; track = track->hh.next) {
		end_open_calls(perfetto, track, perfetto->latest);
		text_unref(track->comm);
	}
	HASH_RELEASE(perfetto->tracks, free);
	if (perfetto->output.started)
		buffer_puts(&perfetto->output.buffer, "\n]}\n");
	row_deinit(&perfetto->row);
	late_names_deinit(&perfetto->names);
	return output_close(&perfetto->output);
}

struct sink *perfetto_sink_open(const struct destination *to, const struct export_options *options)
{
	AUTO_FREE struct perfetto_sink *perfetto = NEW(struct perfetto_sink);

	if (to->append) {
		notice("cannot append to a Perfetto timeline: it is one JSON document; "
		       "leave out -A, or save traces and replay them together");
		return NULL;
	}
	if (output_open(&perfetto->output, to->name, 0) < 0)
		return NULL;
	perfetto->sink = (struct sink){
		.write = perfetto_write, .flush = perfetto_flush, .finish = perfetto_finish};
	perfetto->options = *options;
	return &TAKE(perfetto)->sink;
}
