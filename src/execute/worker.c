#include "execute/worker.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "execute/queue.h"

/* Threads that take turns on a file would otherwise sleep at every call. */
enum { YIELDS_BEFORE_SLEEP = 20 };

struct queued_step {
	const struct replay_step *step;
	int64_t began;
	struct queued_step *prev, *next;
};

void outcome_keep(struct replay_outcome *outcome, struct divergence divergence)
{
	size_t i = outcome->kept;

	if (i < MAX_DIVERGENCES_KEPT)
		outcome->kept++;
	for (; i && outcome->divergences[i - 1].step > divergence.step; i--)
		if (i < MAX_DIVERGENCES_KEPT)
			outcome->divergences[i] = outcome->divergences[i - 1];
	if (i < MAX_DIVERGENCES_KEPT)
		outcome->divergences[i] = divergence;
}

static void publish(struct worker *worker)
{
	const struct replay_step *steps = worker->pool->plan->schedule.steps;
	uint32_t done = worker->in_flight ? worker->in_flight->step - steps : worker->next;

	atomic_store(&worker->done, done);
	if (done <= atomic_load(&worker->awaited))
		return;
	pthread_mutex_lock(&worker->mutex);
	atomic_store(&worker->awaited, NO_STEP);
	pthread_cond_broadcast(&worker->progressed);
	pthread_mutex_unlock(&worker->mutex);
}

static void retire(struct worker *worker, const struct replay_step *step)
{
	release_handles(step);
	atomic_store_explicit(&worker->ended, worker->ended + 1, memory_order_relaxed);
}

static void judge(struct worker *worker, const struct replay_step *step, int64_t result,
		  int64_t began)
{
	struct replay_outcome *outcome = &worker->outcome;

	worker->finished = clock_now();
	if (result == -EAGAIN && (step->action == ACT_LOCK || step->action == ACT_FLOCK)) {
		outcome->meter.skipped[SKIP_CONTENDED]++;
	} else {
		if (!(step->traits & STEP_IMPLIED))
			meter_add(&outcome->meter, step, result, worker->finished - began);
		if (result != step->expected) {
			outcome->diverged++;
			outcome_keep(outcome, (struct divergence){step, result});
		}
	}
	retire(worker, step);
}

static void reap(struct worker *worker, int64_t timeout)
{
	struct queue_completion completion;

	if (!worker->queue->reap(worker->queue, timeout, &completion))
		return;

	struct queued_step *request = completion.tag;

	judge(worker, request->step, completion.result, request->began);
	DL_DELETE(worker->in_flight, request);
	LL_PREPEND(worker->idle, request);
	worker->in_flight_count--;
	publish(worker);
}

static void await(struct worker *worker, uint32_t index)
{
	struct worker *other =
		&worker->pool->workers[worker->pool->plan->schedule.steps[index].lane];

	/* The other may be waiting for one of these. */
	while (worker->in_flight && atomic_load(&other->done) <= index)
		reap(worker, -1);
	for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
		if (atomic_load(&other->done) > index)
			return;
		sched_yield();
	}
	pthread_mutex_lock(&other->mutex);
	for (;;) {
		if (index < atomic_load(&other->awaited))
			atomic_store(&other->awaited, index);
		if (atomic_load(&other->done) > index)
			break;
		pthread_cond_wait(&other->progressed, &other->mutex);
	}
	pthread_mutex_unlock(&other->mutex);
}

static void keep_pace(struct worker *worker, const struct replay_step *step)
{
	const struct worker_pool *pool = worker->pool;
	int64_t due =
		pool->start +
		(int64_t)MIN((double)MAX(step->ts - pool->plan->start, (int64_t)0) / pool->speed,
			     0x1p62);

	for (int64_t left; (left = due - clock_now()) > 0;) {
		struct timespec pause = to_timespec(left);

		if (worker->in_flight)
			reap(worker, left);
		else
			nanosleep(&pause, NULL);
	}
}

static void close_queue(struct worker *worker)
{
	while (worker->in_flight)
		reap(worker, -1);
	if (worker->queue)
		worker->queue->close(worker->queue);
	worker->queue = NULL;
}

/* Containers often forbid io_uring, and AIO has a limit for the whole machine. */
static bool choose_queue(struct worker *worker, uint8_t trait)
{
	unsigned depth = worker->lane->depth;

	if (trait == worker->queue_trait || worker->in_flight)
		return worker->queue;
	close_queue(worker);
	worker->queue_trait = trait;
	if (trait == STEP_IO_URING)
		worker->queue = uring_queue_open(depth) ?: aio_queue_open(depth);
	else
		worker->queue = aio_queue_open(depth) ?: uring_queue_open(depth);
	worker->outcome.lost_depth |= !worker->queue;
	return worker->queue;
}

static void submit(struct worker *worker, const struct replay_step *step)
{
	while (worker->in_flight_count >= step->depth)
		reap(worker, -1);

	struct queued_step *request = worker->idle;
	void *buffer = step->action == ACT_READ ? worker->performer.input
						: (void *)worker->performer.output;

	request->step = step;
	request->began = clock_now();

	int error = worker->queue->push(worker->queue, step, buffer, request);

	if (error) {
		judge(worker, step, error, request->began);
		return;
	}
	LL_DELETE(worker->idle, request);
	DL_APPEND(worker->in_flight, request);
	worker->in_flight_count++;
}

static bool lacks_fd(const struct replay_step *step)
{
	return (step->traits & STEP_SOURCE_FD && step->source.handle->fd < 0) ||
	       (step->traits & STEP_TARGET_FD && step->action != ACT_OPEN &&
		step->target.handle->fd < 0);
}

static void start(struct worker *worker, const struct replay_step *step)
{
	if (lacks_fd(step)) {
		worker->outcome.meter.skipped[SKIP_NOT_OPEN] += !(step->traits & STEP_IMPLIED);
		retire(worker, step);
	} else if (step->traits & STEP_ASYNC && choose_queue(worker, step->traits & STEP_ASYNC)) {
		submit(worker, step);
	} else {
		if (worker->queue)
			worker->queue->flush(worker->queue);

		int64_t began = clock_now();

		judge(worker, step, perform(&worker->performer, step), began);
	}
}

static void run_lane(struct worker *worker)
{
	const struct schedule *schedule = &worker->pool->plan->schedule;

	while (worker->next != NO_STEP) {
		const struct replay_step *step = &schedule->steps[worker->next];
		size_t end = schedule_waits_end(schedule, worker->next);

		for (size_t i = step->first_wait; i < end; i++)
			await(worker, schedule->waits[i]);
		if (worker->pool->speed > 0)
			keep_pace(worker, step);
		start(worker, step);
		worker->next = step->next;
		publish(worker);
	}
	close_queue(worker);
}

void *worker_main(void *argument)
{
	struct worker *worker = argument;
	AUTO_FREE struct queued_step *requests =
		xcalloc(worker->lane->depth + 1, sizeof(*requests));

	for (size_t i = 0; i < worker->lane->depth; i++)
		LL_PREPEND(worker->idle, &requests[i]);
	/* The default of 50 microseconds is longer than most pauses. */
	prctl(PR_SET_TIMERSLACK, 1L);
	pthread_rwlock_rdlock(&worker->pool->gate);
	pthread_rwlock_unlock(&worker->pool->gate);
	if (!worker->pool->cancelled)
		run_lane(worker);
	return NULL;
}
