/*
 * The extension that records what the report's account needs beyond the calls: CPU time, faults,
 * bytes from storage, arguments and waits. It reads /proc at ticks and at stops that happen anyway.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/account/facts.h"
#include "capture/account/faults.h"
#include "capture/account/usage.h"
#include "capture/account/waits.h"
#include "tracee/proc.h"

/* A round looks at no more threads than this, however many there are. */
enum { ACTIVE_PER_ROUND = 16, RESTING_PER_ROUND = 8 };
/* A thread gets a fault ring when it maps a large file, or has had this many major faults. */
enum { MANY_FAULTS = 64, MAX_FAULT_RINGS = 64 };
enum { MAX_ARGV_BYTES = 4096 };
/* A faster call has not waited for a disk. */
#define SLOW_CALL (30 * MICROSECOND)
#define TITLE_PERIOD (500 * MILLISECOND)
/* Rounds stay frequent for this long after any thread has run. */
#define ALERT_TIME SECOND
/* Beside a narrow selection in a running server, a round at each tick would be the main cost. */
#define SPARING_ROUND (200 * MILLISECOND)

struct sampled_thread {
	struct task *task;
	struct thread_usage usage; /* as last sent */
	int64_t looked_at;
	int64_t disk_before_call; /* what no later call can have fetched */
	int64_t stops;		  /* since the last look */
	uint32_t argv_hash;	  /* these two are a leader's */
	int64_t argv_read_at;
	struct fault_ring *faults; /* or NULL */
	bool faults_refused;
	bool timed_out; /* its latest poll did */
	/* Of slow calls that were recorded without `disk_read`, since that was last looked at. */
	struct text *unmeasured_path;
	bool several_unmeasured;
	struct sampled_thread **queue, *prev, *next;
};

struct sampler {
	struct extension extension;
	struct tracer *tracer;
	/* Those that have run lately, and the others; each by the time of the last look. */
	struct sampled_thread *active, *resting;
	int64_t round_at, active_at;
	int64_t shortest_round;
	bool has_times; /* the kernel gives them */
	int64_t stops;
	int64_t tracer_time; /* on a CPU or waiting for one */
	int64_t stop_time;   /* that time for each stop, lately */
	int64_t stops_at_round;
	size_t fault_rings;
	struct waits waits;
	struct buffer scratch;
};

static struct sampler *sampler_of(struct extension *extension)
{
	return container_of(extension, struct sampler, extension);
}

static void enqueue(struct sampled_thread *thread, struct sampled_thread **queue)
{
	if (thread->queue)
		DL_DELETE(*thread->queue, thread);
	thread->queue = queue;
	if (queue)
		DL_APPEND(*queue, thread);
}

/* Returns a hash of the process's arguments, and sends them unless it is `known`. */
static uint32_t send_words(struct sampler *sampler, const struct task *task, enum account_kind kind,
			   uint32_t known)
{
	struct buffer *words = &sampler->scratch;

	if (!proc_read(words, task->tid, "cmdline") || !words->size)
		return known;
	/* A title is padded with NULs or blanks to the length of the arguments that it replaces. */
	while (kind == ACCOUNT_TITLE && words->size && strchr(" ", words->data[words->size - 1]))
		words->size--;
	words->size = MIN(words->size, (size_t)MAX_ARGV_BYTES);
	if (!words->size || words->data[words->size - 1])
		buffer_putc(words, '\0');

	struct event event = account_fact(sampler->tracer, task, kind);
	size_t size = words->size;

	while (size && strchr(" ", words->data[size - 1]))
		size--;

	uint32_t hash = hash_bytes(words->data, size);

	event.account.words = (struct bytes){(const uint8_t *)words->data, (uint32_t)words->size};
	if (hash != known)
		account_send(sampler->tracer, &event);
	return hash;
}

static void check_title(struct sampler *sampler, struct sampled_thread *thread)
{
	if (thread->task->tid != thread->task->process->pid)
		return;
	thread->argv_hash = send_words(sampler, thread->task, ACCOUNT_TITLE, thread->argv_hash);
	thread->argv_read_at = sampler->tracer->now;
}

static void send_usage(struct sampler *sampler, struct sampled_thread *thread,
		       const struct thread_usage *now)
{
	struct tracer *tracer = sampler->tracer;
	const struct open_call *call = thread->task->call;
	const struct thread_usage *before = &thread->usage;
	struct event event = account_fact(tracer, thread->task, ACCOUNT_USAGE);
	struct account_event *used = &event.account;

	used->dur = MAX(tracer->now - thread->looked_at, 0);
	used->running = MAX(now->running - before->running, 0);
	used->queued = MAX(now->queued - before->queued, 0);
	used->system = MAX(now->system - before->system, 0);
	used->major_faults = MAX(now->major_faults - before->major_faults, 0);
	used->disk_read = MAX(now->disk_read - before->disk_read, 0);
	used->held = thread->stops * sampler->stop_time;
	used->in_call = call ? MAX(tracer->now - call->began, 0) : 0;
	account_send(tracer, &event);
}

static void follow_faults(struct sampler *sampler, struct sampled_thread *thread)
{
	if (thread->faults || thread->faults_refused || sampler->fault_rings == MAX_FAULT_RINGS)
		return;
	thread->faults = fault_ring_open(thread->task->tid);
	thread->faults_refused = !thread->faults;
	sampler->fault_rings += !thread->faults_refused;
}

/* A thread's major faults since the last look, and the bytes that no call of its has fetched. */
struct new_faults {
	const struct task *task;
	int64_t count, disk_read;
};

static void send_faults(void *context, const char *path, int64_t faults)
{
	struct new_faults *left = context;
	struct event event = account_fact(left->task->tracer, left->task, ACCOUNT_FAULTS);

	event.account.path = path;
	event.account.major_faults = faults;
	event.account.disk_read =
		faults < left->count ? left->disk_read / left->count * faults : left->disk_read;
	left->count -= faults;
	left->disk_read -= event.account.disk_read;
	account_send(left->task->tracer, &event);
}

static void place_faults(struct sampler *sampler, struct sampled_thread *thread,
			 const struct thread_usage *now)
{
	struct mapped_files *files = thread->task->process->space->slots[EXTENSION_ACCOUNT];
	struct new_faults faults = {thread->task, now->major_faults - thread->usage.major_faults,
				    MAX(now->disk_read - thread->disk_before_call, 0)};

	if (!faults.count || !files)
		return;
	if (thread->faults)
		fault_ring_drain(thread->faults, files, send_faults, &faults);
	else if (now->major_faults >= MANY_FAULTS)
		follow_faults(sampler, thread);
}

/* Gives the new bytes to the file of the unmeasured calls, if they had only one. */
static void settle_unmeasured(struct sampled_thread *thread, int64_t disk_read)
{
	AUTO_TEXT struct text *path = TAKE(thread->unmeasured_path);

	if (!path)
		return;

	struct new_faults bytes = {thread->task, 0, disk_read - thread->disk_before_call};

	if (!thread->several_unmeasured && bytes.disk_read > 0)
		send_faults(&bytes, path->data, 0);
	thread->several_unmeasured = false;
	thread->disk_before_call = MAX(thread->disk_before_call, disk_read);
}

/* Sends what the thread has used since the last look. False if it has not run. */
static bool look_at(struct sampler *sampler, struct sampled_thread *thread)
{
	struct thread_usage now = thread->usage;
	pid_t tid = thread->task->tid;
	bool has_run = usage_read_times(&now, &sampler->scratch, tid) &&
		       now.running != thread->usage.running;

	if (has_run) {
		usage_read_faults(&now, &sampler->scratch, tid);
		usage_read_disk(&now, &sampler->scratch, tid);
		send_usage(sampler, thread, &now);
		place_faults(sampler, thread, &now);
		thread->several_unmeasured |=
			thread->unmeasured_path && now.major_faults != thread->usage.major_faults;
		settle_unmeasured(thread, now.disk_read);
		if (!thread->task->call || now.major_faults != thread->usage.major_faults)
			thread->disk_before_call = MAX(thread->disk_before_call, now.disk_read);
		thread->usage = now;
		thread->stops = 0;
		sampler->active_at = sampler->tracer->now;
	}
	thread->looked_at = sampler->tracer->now;
	return has_run;
}

static struct sampled_thread *watch(struct sampler *sampler, struct task *task)
{
	struct sampled_thread *thread = NEW(struct sampled_thread);

	thread->task = task;
	thread->looked_at = sampler->tracer->now;
	enqueue(thread, &sampler->active);
	return task->slots[EXTENSION_ACCOUNT] = thread;
}

/* A task that was there before the trace: what it has used so far is not counted. */
static struct sampled_thread *watch_from_now(struct sampler *sampler, struct task *task)
{
	struct sampled_thread *thread = watch(sampler, task);

	usage_read_times(&thread->usage, &sampler->scratch, task->tid);
	usage_read_faults(&thread->usage, &sampler->scratch, task->tid);
	usage_read_disk(&thread->usage, &sampler->scratch, task->tid);
	thread->disk_before_call = thread->usage.disk_read;
	return thread;
}

static void attached(struct extension *extension, struct task *task)
{
	struct sampler *sampler = sampler_of(extension);

	if (!task_is_reported(task) || task->slots[EXTENSION_ACCOUNT])
		return;

	struct sampled_thread *thread = watch_from_now(sampler, task);

	if (task->tid == task->process->pid)
		thread->argv_hash = send_words(sampler, task, ACCOUNT_ARGV, 0);
}

static void spawned(struct extension *extension, struct task *parent, struct task *child)
{
	const struct sampled_thread *from = parent ? parent->slots[EXTENSION_ACCOUNT] : NULL;

	if (task_is_reported(child))
		watch(sampler_of(extension), child)->argv_hash = from ? from->argv_hash : 0;
}

static void executed(struct extension *extension, struct task *task)
{
	struct sampler *sampler = sampler_of(extension);
	struct sampled_thread *thread = task->slots[EXTENSION_ACCOUNT];

	if (!task_is_reported(task))
		return;
	if (!thread)
		thread = watch_from_now(sampler, task);
	thread->argv_hash = send_words(sampler, task, ACCOUNT_ARGV, 0);
}

static void note_activity(struct sampler *sampler, struct sampled_thread *thread)
{
	if (thread->queue == &sampler->resting)
		enqueue(thread, &sampler->active);
}

static void send_round(struct sampler *sampler)
{
	struct tracer *tracer = sampler->tracer;
	struct event event = account_fact(tracer, NULL, ACCOUNT_ROUND);

	event.account.dur = tracer->now - MAX(sampler->round_at, tracer->pipeline.emitter.start);
	sampler->round_at = tracer->now;
	if (sampler->has_times && event.account.dur > 0)
		account_send(tracer, &event);
}

static void stopped(struct extension *extension, struct task *task, int wait_status)
{
	struct sampler *sampler = sampler_of(extension);
	struct sampled_thread *thread = task->slots[EXTENSION_ACCOUNT];

	sampler->stops++;
	if (!thread)
		return;
	thread->stops++;
	note_activity(sampler, thread);
	if (WIFSTOPPED(wait_status) || !task->call || !task_is_reported(task))
		return;
	/* It was killed in a call. The empty usage tells how long that lasted. */
	waits_observe(&sampler->waits, task, task->call, false);
	send_usage(sampler, thread, &thread->usage);
}

static bool may_fetch_from_disk(const struct call_event *call)
{
	const struct file *file = call->source.file;

	return file && call->async == ASYNC_NONE && call->op != OP_CLOSE && call->op != OP_SEEK &&
	       file->kind != KIND_PIPE && file->kind != KIND_SOCKET && file->kind != KIND_TTY &&
	       file->kind != KIND_OTHER;
}

static void call_returned(struct extension *extension, struct task *task, struct open_call *call)
{
	struct sampler *sampler = sampler_of(extension);
	struct sampled_thread *thread = task->slots[EXTENSION_ACCOUNT];
	struct call_event *event = &call->model.event;
	struct thread_usage now = {0};

	if (!thread || !call->selected || !may_fetch_from_disk(event) ||
	    event->dur < sampler->tracer->pipeline.emitter.run.stop_cost + SLOW_CALL ||
	    !usage_read_disk(&now, &sampler->scratch, task->tid))
		return;
	thread->several_unmeasured |=
		thread->unmeasured_path &&
		!text_equal(thread->unmeasured_path, event->source.file->path);
	settle_unmeasured(thread, now.disk_read);
	if (now.disk_read > thread->disk_before_call)
		event->disk_read = now.disk_read - thread->disk_before_call;
	thread->disk_before_call = now.disk_read;
}

static void note_unmeasured(struct sampled_thread *thread, const struct call_event *call)
{
	if (call_stopped(call) || call->disk_read != NONE || call->dur < SLOW_CALL ||
	    !may_fetch_from_disk(call) || (call->op != OP_READ && call->op != OP_COPY))
		return;
	if (!thread->unmeasured_path)
		thread->unmeasured_path = text_ref(call->source.file->path);
	else if (!text_equal(thread->unmeasured_path, call->source.file->path))
		thread->several_unmeasured = true;
}

static void call_ended(struct extension *extension, struct task *task, struct open_call *call,
		       struct memory *memory UNUSED)
{
	const struct call_event *event = &call->model.event;
	struct sampled_thread *thread = task->slots[EXTENSION_ACCOUNT];

	if (!thread || !task_is_reported(task))
		return;
	note_activity(sampler_of(extension), thread);
	/* The recorder has counted these bytes, which the next slow stop must not count again. */
	if (event->disk_read > 0)
		thread->disk_before_call += event->disk_read;
	note_unmeasured(thread, event);
	thread->timed_out =
		waits_observe(&sampler_of(extension)->waits, task, call, thread->timed_out);
	if (event->row->action != DOES_MAP || event->error || !call->selected)
		return;

	struct mapped_files *files = task->process->space->slots[EXTENSION_ACCOUNT];

	if (mapped_files_add(&files, event))
		follow_faults(sampler_of(extension), thread);
	task->process->space->slots[EXTENSION_ACCOUNT] = files;
}

static void look_at_queue(struct sampler *sampler, struct sampled_thread **queue, size_t most)
{
	int64_t now = sampler->tracer->now;

	for (; most && *queue; most--) {
		struct sampled_thread *thread = *queue;

		if (thread->looked_at == now)
			return;

		bool has_run = look_at(sampler, thread);

		if (has_run && now - thread->argv_read_at >= TITLE_PERIOD)
			check_title(sampler, thread);
		enqueue(thread, has_run ? &sampler->active : &sampler->resting);
	}
}

/* The tracer's time since the last round, shared among the stops in it. */
static void measure_stops(struct sampler *sampler)
{
	struct thread_usage own = {0};
	int64_t stops = sampler->stops - sampler->stops_at_round;

	sampler->has_times = usage_read_times(&own, &sampler->scratch, gettid());
	if (stops)
		sampler->stop_time =
			MAX(own.running + own.queued - sampler->tracer_time, 0) / stops;
	sampler->tracer_time = own.running + own.queued;
	sampler->stops_at_round = sampler->stops;
}

static bool tick(struct extension *extension)
{
	struct sampler *sampler = sampler_of(extension);
	struct tracer *tracer = sampler->tracer;

	if (!tracer->pipeline.emitter.sink || !tracer->pipeline.emitter.started)
		return false;
	if (tracer->now - sampler->round_at < sampler->shortest_round)
		return true;
	measure_stops(sampler);
	look_at_queue(sampler, &sampler->resting, RESTING_PER_ROUND);
	look_at_queue(sampler, &sampler->active, ACTIVE_PER_ROUND);
	send_round(sampler);
	return tracer->now - sampler->active_at < ALERT_TIME;
}

static void last_look(struct extension *extension, struct task *task)
{
	struct sampler *sampler = sampler_of(extension);
	struct sampled_thread *thread = task->slots[EXTENSION_ACCOUNT];

	if (!thread || !thread->queue || !task_is_reported(task))
		return;
	if (sampler->stops_at_round == 0)
		measure_stops(sampler);
	look_at(sampler, thread);
	check_title(sampler, thread);
	enqueue(thread, NULL);
}

static void detaching(struct extension *extension, struct task *task)
{
	if (task->call && task_is_reported(task))
		waits_observe(&sampler_of(extension)->waits, task, task->call, false);
	last_look(extension, task);
}

static void finish(struct extension *extension)
{
	struct sampler *sampler = sampler_of(extension);

	tracer_read_clock(sampler->tracer);
	for (struct task *task = sampler->tracer->tasks; task; task = task->hh.next)
		detaching(extension, task);
	send_round(sampler);
}

static void task_freed(struct extension *extension, struct task *task)
{
	struct sampled_thread *thread = TAKE(task->slots[EXTENSION_ACCOUNT]);

	if (!thread)
		return;
	sampler_of(extension)->fault_rings -= thread->faults != NULL;
	fault_ring_close(thread->faults);
	text_unref(thread->unmeasured_path);
	enqueue(thread, NULL);
	free(thread);
}

static void space_freed(struct extension *extension UNUSED, struct space *space)
{
	mapped_files_free(TAKE(space->slots[EXTENSION_ACCOUNT]));
}

static void free_sampler(struct extension *extension)
{
	struct sampler *sampler = sampler_of(extension);

	waits_deinit(&sampler->waits);
	buffer_deinit(&sampler->scratch);
	free(sampler);
}

int account_init(struct tracer *tracer)
{
	if (!tracer->options->account)
		return 0;

	struct sampler *sampler = NEW(struct sampler);

	sampler->tracer = tracer;
	sampler->extension = (struct extension){
		.stopped = stopped,
		.attached = attached,
		.spawned = spawned,
		.executed = executed,
		.call_ended = call_ended,
		.call_returned = call_returned,
		.detaching = detaching,
		.exiting = last_look,
		.task_freed = task_freed,
		.space_freed = space_freed,
		.tick = tick,
		.finish = finish,
		.free = free_sampler,
	};
	/* The user who narrows the calls down wants few stops, and gets no full account anyway. */
	if (!tracer->options->filtered)
		waits_add_traps(&tracer->traps);
	else if (!tracer->options->command)
		sampler->shortest_round = SPARING_ROUND;
	tracer->extensions[EXTENSION_ACCOUNT] = &sampler->extension;
	return 0;
}
