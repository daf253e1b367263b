#include "capture/detached/freeze.h"

#include "base/clock.h"
#include "base/match.h"
#include "capture/detached/loss.h"
#include "capture/detached/threads.h"
#include "tracee/ending.h"
#include "tracee/family.h"
#include "tracee/proc.h"

#define BUSY_WINDOW (50 * MILLISECOND)
#define TIME_FOR_A_THREAD (250 * MICROSECOND)

/* So many threads are dealt with between two looks at the requests. */
enum { BATCH = 16 };
/* A thread that sleeps on has entered its call again after each of our stops. */
enum { ENTRIES_OF_A_SLEEPER = 2 };

int64_t freeze_allowance(const struct detached_space *space)
{
	return (int64_t)(process_thread_count(space->process) / BATCH * BATCH) * TIME_FOR_A_THREAD;
}

void freeze_begin(struct detached_space *space)
{
	bool are_few = process_thread_count(space->process) <= BATCH;

	space->freeze_began = clock_now();
	space->holds_busy = are_few;
	timer_cancel(&space->engine->tracer->timers, &space->thaw_timer);
	for (struct task *task = space->process->threads; task; task = task->next) {
		struct detached_task *own = task->detached;

		own->is_busy =
			are_few || task->tid == space->pid ||
			(task_is_detached(task) && reader_of(task)
				 ? space->freeze_began - reader_of(task)->used_at < BUSY_WINDOW
				 : own->entries > ENTRIES_OF_A_SLEEPER);
		own->entries = 0;
	}
}

static void interrupt(struct detached_space *space, struct task *task)
{
	if (!thread_interrupt(task) && errno != ESRCH && !ending_has_come(space->pidfd))
		loss_declare(space);
}

/*
 * Goes through the threads from the last, starting with NULL. The leader, which comes first in the
 * list, has to be seized last and let go first: see loop_detach().
 */
static struct task *thread_before(const struct detached_space *space, const struct task *task)
{
	struct task *first = space->process->threads;

	if (!first || task == first)
		return NULL;
	return task ? task->prev : first->prev;
}

void freeze_seize_all(struct detached_space *space)
{
	/* Its ids may be others' by now. */
	if (ending_has_come(space->pidfd))
		return;
	for (struct task *task = NULL; (task = thread_before(space, task));)
		if (task_is_detached(task))
			interrupt(space, task);
}

/* A thread that we do not know would run on. An io_uring's workers never leave the kernel. */
static bool knows_all_threads(const struct detached_space *space)
{
	AUTO_FREE int *tids = NULL;
	size_t count = family_threads(space->pid, &tids);
	struct proc_status status;

	for (size_t i = 0; i < count; i++) {
		if (task_find(space->engine->tracer, tids[i]))
			continue;

		AUTO_TEXT struct text *name = proc_comm(tids[i]);

		if (name && !has_prefix(name->data, "iou-") && proc_status(tids[i], &status) &&
		    status.state != 'Z' && status.state != 'X')
			return false;
	}
	return true;
}

static bool are_held(struct detached_space *space, bool is_busy)
{
	size_t waited_for = 0;

	for (struct task *task = NULL;
	     (task = thread_before(space, task)) && (is_busy || waited_for < BATCH);) {
		if (task->hold == HELD || task_is_exiting(task) ||
		    task->detached->is_busy != is_busy)
			continue;
		waited_for++;
		/* Within a group stop, one in our code would only stop again where it is. */
		if (task_is_detached(task) || task->phase != TASK_LISTENING ||
		    task->detached->place != IN_OUR_CODE)
			interrupt(space, task);
	}
	return !waited_for;
}

bool freeze_advance(struct detached_space *space)
{
	if (ending_has_come(space->pidfd))
		return false;
	space->holds_busy |= are_held(space, false);
	return space->holds_busy && are_held(space, true) && are_held(space, false) &&
	       space->process->space->references == 1 && knows_all_threads(space);
}

/* One that is in a group stop reports that again, instead of running. False if some are left. */
static bool release(const struct detached_space *space, bool is_busy, size_t limit)
{
	for (struct task *task = space->process ? space->process->threads : NULL; task;
	     task = task->next) {
		if (task->hold == NOT_HELD || task->detached->is_busy != is_busy)
			continue;
		if (!limit--)
			return false;
		if (task->hold == HELD &&
		    (task->phase == TASK_LISTENING || !task_is_modelled(task)))
			task_interrupt(task);
		task_release(task);
	}
	return true;
}

static void release_next(struct timer *timer)
{
	struct detached_space *space = container_of(timer, struct detached_space, thaw_timer);

	if (!release(space, false, BATCH))
		timer_set(&space->engine->tracer->timers, timer, clock_now() + MICROSECOND,
			  release_next);
}

void freeze_end(struct detached_space *space)
{
	space->freeze_began = 0;
	release(space, true, SIZE_MAX);
	release_next(&space->thaw_timer);
}
