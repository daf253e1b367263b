/*
 * Merges all rings by the processor's cycle counter, up to a horizon read first.
 * A record that one thread's action caused in another is stamped after the first
 * was published, so it can never be taken before it.
 */
#include "capture/recorder/drain.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/heap.h"
#include "capture/recorder/fd_states.h"
#include "capture/recorder/record_view.h"
#include "model/effects.h"

/* How often a long drain makes room in the ring. */
enum { RELEASE_BYTES = 32 * 1024 };
enum { CACHE_LINE = 64, PREFETCH_FROM = 8 * CACHE_LINE, PREFETCH_TO = 11 * CACHE_LINE };

struct drain {
	struct recorder *recorder;
	struct record_view view;
	uint64_t horizon;
	double cycle_time;
	int64_t last_time, end_time;
};

static void report_damage(struct lane_reader *reader)
{
	reader->damaged = reader->may_lose_more = true;
	reader->lane->enabled = 0;
	calls_abandon(reader->task);
	fd_states_forget(reader);
	tracer_emit_gap(reader->task->tracer, reader->task,
			(struct gap_event){GAP_OTHER, "the program overwrote the recorder's buffer",
					   NONE, NONE});
}

/* Copies the next record's head. False if there is none to take now. */
static bool peek(struct lane_reader *reader, uint64_t horizon)
{
	struct record_head *head = &reader->upcoming;
	const uint8_t *record = &reader->lane->ring[reader->tail % RING_SIZE];
	uint64_t waiting = reader->head - reader->tail;

	if (!waiting || reader->damaged)
		return false;
	memcpy(head, record, sizeof(*head));
	/* The bytes come from another core's cache. Those that it may still write are left there.
	 */
	if (waiting > PREFETCH_TO + CACHE_LINE)
		for (size_t ahead = PREFETCH_FROM; ahead < PREFETCH_TO; ahead += CACHE_LINE)
			__builtin_prefetch(record + ahead);

	size_t least = head->kind == RECORD_ENTRY ? sizeof(struct entry_record)
						  : sizeof(struct exit_record);

	if (waiting > RING_SIZE || head->kind < RECORD_ENTRY || head->kind > RECORD_RETURN ||
	    head->size < least || head->size > MIN(waiting, (uint64_t)CALL_ROOM) ||
	    head->size % 8) {
		report_damage(reader);
		return false;
	}
	return head->cycles <= horizon;
}

/* The recorder has read the link of an fd whose name had expired, in place of a stop. */
static void renew_name(struct drain *drain, struct model_context *context, uint64_t cycles)
{
	struct record_view *view = &drain->view;
	int64_t now = view->view.now;
	struct fd_look look;

	if (!record_view_look(view, &look) || look.fd < 0 || look.fd >= FD_STATES)
		return;
	view->view.now -= (int64_t)MIN((double)(cycles - look.cycles) * drain->cycle_time,
				       (double)NAME_LIFETIME);
	view->shows_look = true;
	if (!model_renew_name(context, look.fd))
		view->share->region->fds[look.fd].state = FD_UNKNOWN;
	view->shows_look = false;
	view->view.now = now;
	name_index_note(&drain->recorder->names, &view->share->names, look.fd);
}

/* A rename that came before the record may have come after its look, which so serves only once. */
static struct open_call *prepare_described(struct record_view *view, struct model_context *context,
					   const struct raw_call *raw)
{
	record_view_name_task(view);
	view->shows_look = true;

	struct open_call *call = task_prepare_call(view->task, context, raw);

	view->shows_look = false;
	if (call && call->model.held[SOURCE])
		call->model.held[SOURCE]->seen_at = 0;
	return call;
}

static void take_entry(struct drain *drain, struct lane_reader *reader,
		       struct model_context *context, const struct entry_record *record,
		       int64_t time)
{
	struct task *task = reader->task;
	struct raw_call raw = {ARCH_NATIVE, record->number, {0}, record->ip, record->sp};
	uint32_t stack = record->stack - 1;

	memcpy(raw.args, record->args, sizeof(raw.args));

	const struct call_plan *plan = plan_for(&drain->recorder->plans, raw.number, raw.args);

	if (task->call || !plan) {
		report_damage(reader);
		return;
	}
	if (record->renews_name)
		renew_name(drain, context, reader->upcoming.cycles);
	if (task->suspended && call_take_up(task, &raw))
		return;

	struct open_call *call = plan->flags & PLAN_DESCRIBES
					 ? prepare_described(&drain->view, context, &raw)
					 : task_prepare_call(task, context, &raw);

	if (!call)
		return;
	call->model.event.flags |= CALL_NO_STOP;
	if (stack < reader->share->stack_count)
		call->stack = stack_ref(reader->share->stacks[stack]);
	if (call->model.event.row->properties & (PROPERTY_REMOVES | PROPERTY_RENAMES)) {
		call->moved = record_view_inode(&drain->view, CHUNK_STATX);
		call->replaced = record_view_inode(&drain->view, CHUNK_SECOND_STATX);
	}
	task_begin_call(call, context, time);
}

static void refresh_name(void *context, struct share_names *names, int fd)
{
	struct drain *drain = context;
	struct record_view *view = &drain->view;

	view->share = container_of(names, struct share, names);
	view->task = share_task(view->share);
	if (!view->task)
		return;
	model_refresh_name(&(struct model_context){&view->task->tracer->pipeline.model,
						   &view->task->files, &view->view},
			   fd);
	name_index_note(&drain->recorder->names, names, fd);
}

/* The descriptions whose name changes must learn it now, in the order of the records. */
static void spread_names(struct drain *drain, const struct open_call *call)
{
	struct recorder *recorder = drain->recorder;
	const struct model *model = &recorder->tracer->pipeline.model;
	const struct file *files[] = {call->model.event.source.file, call->model.event.target.file};
	uint64_t changes = 0;

	drain->view.renaming = call;
	for (; changes < ARRAY_SIZE(files) && files[changes] && files[changes]->path; changes++)
		fd_states_visit_name(recorder, name_hash(basename(files[changes]->path->data)),
				     refresh_name, drain);
	drain->view.renaming = NULL;
	if (recorder->name_clock + changes == model->name_clock)
		recorder->name_clock += changes;
}

/* Another process may have made the model lose it, which the recorder cannot notice. */
static void ask_for_lost_offsets(const struct share *share, struct open_call *call)
{
	for (enum side side = SOURCE; side <= TARGET; side++) {
		const struct description *description = call->model.held[side];
		int fd = subject_of(&call->model, side)->fd;

		if (description && description->seekable && fd >= 0 && fd < FD_STATES &&
		    (description->unseen_moves ||
		     (description->offset < 0 && !description->appends)))
			fd_entry_raise(&share->region->fds[fd], FD_POSITION);
	}
}

static void take_exit(struct drain *drain, struct task *task, struct model_context *context,
		      const struct exit_record *record, enum record_kind kind, int64_t time)
{
	struct recorder *recorder = drain->recorder;
	struct share *share = drain->view.share;
	struct open_call *call = task->call;

	if (!call)
		return;

	struct call_event *event = &call->model.event;

	for (enum side side = SOURCE; side <= TARGET; side++) {
		model_learn_side(&call->model, side, record->before[side]);
		drain->view.positions[side] = record->after[side];
	}
	if (kind == RECORD_RETURN) {
		call->returned_at = time;
		return;
	}
	call->overlooked = 0; /* the record has its true end */
	drain->view.ending = event;
	event->disk_read = MAX(record->disk_read, (int64_t)NONE);
	task_end_call(call, context, record->result, time);
	if (event->result) {
		fd_states_learn_device(recorder, files_get(&task->files, (int)event->ret));
		name_index_note(&recorder->names, &share->names, (int)event->ret);
	} else if (event->row->action == DOES_CHDIR) {
		model_find(context, AT_FDCWD);
		name_index_note(&recorder->names, &share->names, AT_FDCWD);
	}
	drain->view.ending = NULL;
	ask_for_lost_offsets(share, call);
	if (!event->error && event->row->properties & (PROPERTY_REMOVES | PROPERTY_RENAMES)) {
		/* A link may take the place of a directory. */
		if (event->row->action == DOES_RMDIR ||
		    (event->row->action == DOES_UNLINK && event->args[2].value & AT_REMOVEDIR))
			fd_states_doubt_ways(recorder);
		spread_names(drain, call);
	}
	call_emit(call);
}

static void take_record(struct drain *drain, struct lane_reader *reader)
{
	const struct record_head *head = &reader->upcoming;
	const uint8_t *record = &reader->lane->ring[reader->tail % RING_SIZE];
	size_t fixed = head->kind == RECORD_ENTRY ? sizeof(struct entry_record)
						  : sizeof(struct exit_record);
	struct task *task = reader->task;
	struct model_context context = {&task->tracer->pipeline.model, &task->files,
					&drain->view.view};
	/* A thread can be preempted between stamping a record and publishing it. */
	bool late = head->cycles < drain->recorder->cycles;
	int64_t time = drain->recorder->time +
		       (late ? 0
			     : (int64_t)((double)(int64_t)(head->cycles - drain->recorder->cycles) *
					 drain->cycle_time));

	time = drain->last_time = MIN(MAX(time, drain->last_time), drain->end_time);
	drain->view.task = task;
	drain->view.share = reader->share;
	drain->view.chunks = cursor_over(record + fixed, head->size - fixed);
	drain->view.late =
		head->kind == RECORD_ENTRY && ((const struct entry_record *)record)->has_late_inputs
			? reader
			: NULL;
	reader->used_at = drain->end_time;
	drain->view.view.now = tracer_wall_time(task->tracer, time);
	if (head->kind == RECORD_ENTRY)
		take_entry(drain, reader, &context, (const struct entry_record *)record, time);
	else
		take_exit(drain, task, &context, (const struct exit_record *)record, head->kind,
			  time);

	uint64_t before = reader->tail;

	reader->tail += head->size;
	if (before / RELEASE_BYTES != reader->tail / RELEASE_BYTES)
		__atomic_store_n(&reader->lane->tail, reader->tail, __ATOMIC_RELEASE);
}

static bool comes_before(const void *left, const void *right)
{
	const struct lane_reader *a = left, *b = right;

	return a->upcoming.cycles <= b->upcoming.cycles;
}

/* Takes the records of the `count` readers that are linked to `ready`. Returns their size. */
static uint64_t merge(struct drain *drain, struct lane_reader *ready, size_t count)
{
	AUTO_FREE void **heap = xcalloc(count, sizeof(*heap));
	uint64_t bytes = 0;

	record_view_init(&drain->view);
	for (size_t at = count; at--; ready = ready->next_ready)
		heap[at] = ready;
	heap_build(heap, count, comes_before);
	while (count) {
		struct lane_reader *earliest = heap[0];

		bytes += earliest->upcoming.size;
		take_record(drain, earliest);
		if (!peek(earliest, drain->horizon))
			heap[0] = heap[--count];
		heap_sift_down(heap, count, 0, comes_before);
	}
	return bytes;
}

uint64_t drain(struct recorder *recorder)
{
	struct drain drain = {
		.recorder = recorder, .horizon = read_cycles(), .last_time = recorder->time};
	struct lane_reader *ready = NULL;
	size_t count = 0;

	drain.end_time = tracer_read_clock(recorder->tracer);
	drain.cycle_time = (double)(drain.end_time - recorder->time) /
			   (double)MAX(drain.horizon - recorder->cycles, UINT64_C(1));
	for (struct lane_reader *reader = recorder->readers; reader; reader = reader->next) {
		reader->head = __atomic_load_n(&reader->lane->head, __ATOMIC_ACQUIRE);
		if (peek(reader, drain.horizon)) {
			reader->next_ready = ready;
			ready = reader;
			count++;
		}
	}

	uint64_t bytes = ready ? merge(&drain, ready, count) : 0;

	recorder->cycles = drain.horizon;
	recorder->time = drain.end_time;
	return bytes;
}

void drain_check_empty(struct lane_reader *reader)
{
	struct open_call *call = reader->task->call;

	if (call && call->returned_at) {
		call->overlooked += reader->task->tracer->now - call->returned_at;
		call->returned_at = 0;
	}
	if (!reader->damaged && reader->lane->head != reader->tail)
		report_damage(reader);
	if (reader->may_lose_more)
		fd_states_forget(reader);
	reader->may_lose_more = false;
}
