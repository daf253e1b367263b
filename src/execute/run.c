#include "execute/run.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/noise.h"
#include "base/progress.h"
#include "execute/worker.h"

enum {
	STACK_SIZE = 1 << 20,
	/* Beyond this a single write holds zeroes, which take no memory. */
	MAX_NOISE = 64 << 20,
};

static size_t buffer_size(size_t largest)
{
	return MAX(largest, (size_t)MIN_BUFFER);
}

static void *map_buffer(size_t largest)
{
	void *buffer = mmap(NULL, buffer_size(largest), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (buffer == MAP_FAILED)
		out_of_memory();
	return buffer;
}

/* One process holds the fds of all that were traced. Returns how many it may have. */
static size_t raise_fd_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return 0;

	struct rlimit raised = {limit.rlim_max, limit.rlim_max};

	return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? limit.rlim_max : limit.rlim_cur;
}

static void hire(struct worker_pool *pool, int root, const void *output)
{
	const struct schedule *schedule = &pool->plan->schedule;
	size_t spare_fds = raise_fd_limit() / 4;

	for (size_t i = 0; i < schedule->lane_count; i++) {
		struct worker *worker = &pool->workers[i];

		worker->pool = pool;
		worker->lane = schedule->lanes[i];
		worker->next = worker->lane->first;
		worker->awaited = NO_STEP;
		worker->performer.input = map_buffer(worker->lane->largest_read);
		worker->performer.output = output;
		jail_init(&worker->performer.jail, root, &pool->plan->tree,
			  spare_fds / schedule->lane_count);
		pthread_mutex_init(&worker->mutex, NULL);
		pthread_cond_init(&worker->progressed, NULL);
	}
}

/* Returns how many threads there are. Unless that is all of them, none does anything. */
static size_t start_threads(struct worker_pool *pool)
{
	size_t count = 0, wanted = pool->plan->schedule.lane_count;
	pthread_attr_t attributes;
	int error = 0;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_rwlock_wrlock(&pool->gate);
	while (count < wanted && !(error = pthread_create(&pool->workers[count].thread, &attributes,
							  worker_main, &pool->workers[count])))
		count++;
	if (error)
		notice("cannot start the %zu threads that the trace needs: %s; raise ulimit -u",
		       wanted, strerror(error));
	pool->cancelled = error;
	pool->start = clock_now();
	pthread_rwlock_unlock(&pool->gate);
	pthread_attr_destroy(&attributes);
	return count;
}

static void join_threads(struct worker_pool *pool, size_t count)
{
	struct progress progress;

	progress_init(&progress);
	for (size_t joined = 0; joined < count;) {
		struct timespec until = to_timespec(clock_read(CLOCK_REALTIME) + PROGRESS_INTERVAL);
		uint64_t ended = 0;

		if (pthread_timedjoin_np(pool->workers[joined].thread, NULL, &until) != ETIMEDOUT) {
			joined++;
			continue;
		}
		for (size_t i = 0; i < count; i++)
			ended += pool->workers[i].ended;
		progress_show(&progress, "running calls", ended, pool->plan->schedule.step_count);
	}
	progress_clear(&progress);
}

static void dismiss(struct worker *worker, struct replay_outcome *sum)
{
	const struct replay_outcome *own = &worker->outcome;

	meter_merge(&sum->meter, &own->meter);
	sum->meter.time = MAX(sum->meter.time, worker->finished - worker->pool->start);
	sum->diverged += own->diverged;
	sum->lost_depth |= own->lost_depth;
	for (size_t i = 0; i < own->kept; i++)
		outcome_keep(sum, own->divergences[i]);
	jail_deinit(&worker->performer.jail);
	munmap(worker->performer.input, buffer_size(worker->lane->largest_read));
	pthread_mutex_destroy(&worker->mutex);
	pthread_cond_destroy(&worker->progressed);
}

int run_plan(struct replay_plan *plan, int root, double speed, struct replay_outcome *outcome)
{
	size_t count = plan->schedule.lane_count;
	AUTO_FREE struct worker *workers = xcalloc(count + 1, sizeof(*workers));
	struct worker_pool pool = {
		.plan = plan,
		.workers = workers,
		.speed = speed,
		.gate = PTHREAD_RWLOCK_INITIALIZER,
	};
	void *output = map_buffer(plan->largest_write);
	uint64_t state = 1;

	fill_noise(output, MIN(buffer_size(plan->largest_write), (size_t)MAX_NOISE), &state);
	hire(&pool, root, output);
	join_threads(&pool, start_threads(&pool));
	for (size_t i = 0; i < count; i++)
		dismiss(&workers[i], outcome);
	munmap(output, buffer_size(plan->largest_write));
	return pool.cancelled ? -1 : 0;
}
