/*
 * The code changes only while every thread of the process is held at an interrupt stop, outside
 * our own code. An attempt to get there is given up soon, since those that are held are waiting.
 */
#include "capture/detached/phases.h"

#include <linux/kcmp.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/match.h"
#include "capture/detached/freeze.h"
#include "capture/detached/install.h"
#include "capture/detached/loss.h"
#include "capture/detached/move.h"
#include "capture/detached/region.h"
#include "capture/detached/threads.h"
#include "capture/recorder/drain.h"
#include "tracee/ending.h"
#include "tracee/family.h"
#include "tracee/injection.h"
#include "tracee/proc.h"

#define LOOK_PERIOD (200 * MICROSECOND)
#define FIRST_PATIENCE (10 * MILLISECOND)
#define REMOVAL_PATIENCE (2 * SECOND)

/* The patience doubles so often. */
enum { MAX_DOUBLINGS = 4 };
/* Planning a new program costs as much as some thousand stops; a forked child needs no plan. */
enum { HOT_PROGRAM = 1000, HOT_CHILD = 32 };

static void on_timer(struct timer *timer);

static void look_after(struct detached_space *space, int64_t delay)
{
	struct tracer *tracer = space->engine->tracer;

	timer_set(&tracer->timers, &space->timer, delay ? clock_now() + delay : 0, on_timer);
}

static void enter_phase(struct detached_space *space, enum process_phase phase)
{
	space->phase = phase;
	space->phase_began = clock_now();
	space->attempts = 0;
}

static void say_obstacle(struct detached_space *space, const char *obstacle, const char *place)
{
	const char **said = space->engine->said;
	const struct task *task = live_thread(space);
	size_t i = 0;

	while (i < SAID_OBSTACLES && said[i] && said[i] != obstacle)
		i++;
	if (i == SAID_OBSTACLES || said[i] || !task || ending_has_come(space->pidfd))
		return;
	said[i] = obstacle;
	notice("--fast stays out of %d (%s): %s%s; using stops instead", space->pid,
	       task->comm ? task->comm->data : "?", obstacle, place);
}

void phase_remove(struct detached_space *space, const char *obstacle)
{
	if (space->phase >= PROCESS_REMOVING)
		return;
	if (obstacle)
		say_obstacle(space, obstacle, "");
	space->is_planned = space->is_complete = false;
	if (space->journal.image == IMAGE_PRESENT || space->journal.image == IMAGE_PARTIAL) {
		enter_phase(space, PROCESS_REMOVING);
		look_after(space, 0);
		if (obstacle)
			freeze_seize_all(space);
	} else {
		enter_phase(space, PROCESS_ON_STOPS);
		freeze_end(space);
	}
}

void phase_start(struct detached_space *space, int64_t delay)
{
	const struct task *task = live_thread(space);
	bool is_wanted = task && task_is_reported(task) && !space->engine->is_leaving &&
			 !space->engine->only_removes;

	enter_phase(space, PROCESS_WAITING);
	freeze_end(space);
	space->stops = 0;
	if (is_wanted)
		look_after(space, space->engine->recorder->eager ? 0 : delay);
	else
		phase_remove(space, NULL);
}

void phase_reinstall(struct detached_space *space)
{
	space->is_planned = space->is_complete = false;
	if (space->phase != PROCESS_RECORDING)
		return;
	freeze_seize_all(space);
	phase_start(space, MILLISECOND);
}

const char *phase_prepare(struct detached_space *space, pid_t tid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	const char *obstacle = install_obstacle(space->pid, tid);

	space->engine->planner.place[0] = '\0';
	if (space->pidfd < 0)
		return "this kernel has no pidfds";
	if (obstacle || space->is_complete)
		return obstacle;
	if (!mappings_read(&mappings, tid))
		return "its memory cannot be read";
	if (space->is_planned && space->digest == plan_digest(&mappings))
		return NULL;
	journal_read(&space->journal, tid, &mappings);
	/* It may have attached at the same moment as we did. */
	if (region_other_reader(&mappings, space->journal.tracer)) {
		journal_deinit(&space->journal);
		return "another iotrace is recording it";
	}
	if (space->journal.image == IMAGE_FOREIGN)
		return "something else is mapped where the recorder would be";
	if (!injection_find_room(tid, &mappings, 0))
		return "it is no 64-bit program with room for a few instructions";
	obstacle = plan_process(&space->engine->planner, &space->journal, tid, &mappings);
	space->digest = plan_digest(&mappings);
	space->is_planned = !obstacle;
	return obstacle;
}

/* NULL if none can make our calls. The workers of an io_uring never can. */
static struct task *choose_thread(const struct detached_space *space)
{
	for (struct task *task = space->process->threads; task; task = task->next)
		if (task->hold == HELD && !(task->comm && has_prefix(task->comm->data, "iou-")) &&
		    move_can_lend(task))
			return task;
	return NULL;
}

static const char *obstacle_in_threads(const struct detached_space *space)
{
	const struct task *first = space->process->threads;
	unsigned holders = 0;

	for (const struct task *task = first; task; task = task->next) {
		holders += task->files.table == first->files.table;
		if (task->own_filter)
			return "its seccomp filter might forbid the recorder's calls";

		const char *obstacle = task->hold == HELD ? move_thread_obstacle(task) : NULL;

		if (obstacle)
			return obstacle;
	}
	return first && holders < first->files.table->references
		       ? "it shares its fds with another process"
		       : NULL;
}

static void install(struct detached_space *space, struct task *task)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	const char *obstacle = obstacle_in_threads(space);
	enum install_result result = INSTALL_TRY_AGAIN;

	if (obstacle)
		return phase_remove(space, obstacle);
	if (mappings_read(&mappings, task->tid) &&
	    (space->is_complete || (space->is_planned && space->digest == plan_digest(&mappings))))
		result = install_recorder(space, task, &mappings);
	if (result == INSTALL_TRY_AGAIN) {
		space->is_planned = space->is_complete = false;
		return phase_start(space, FIRST_PATIENCE);
	}
	for (const struct task *thread = space->process->threads; thread && result == INSTALL_DONE;
	     thread = thread->next)
		move_unbind(thread);
	if (result != INSTALL_DONE || !gate_set(task->tid, true))
		return phase_remove(space, "it cannot map the recorder");
	space->is_complete = true;
	enter_phase(space, PROCESS_RECORDING);
	freeze_end(space);
}

/* It may free `space`. */
static void leave_inert(struct detached_space *space, const char *reason)
{
	const struct task *task = live_thread(space);

	if (task && !ending_has_come(space->pidfd)) {
		gate_set(task->tid, false);
		notice("the recorder stays in %d, switched off, since %s; "
		       "the next attach tries again",
		       space->pid, reason);
	}
	drain(space->engine->recorder);
	enter_phase(space, PROCESS_ON_STOPS);
	freeze_end(space);
	region_drop(space);
	loss_forget_detached(space);
}

static void take_out(struct detached_space *space, struct task *task)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	struct proc_status status;

	/* A vfork child that was found by itself. The recorder is its parent's, who still needs it.
	 */
	if (proc_status(task->tid, &status) && family_shares(space->pid, status.parent, KCMP_VM)) {
		enter_phase(space, PROCESS_ON_STOPS);
		return freeze_end(space);
	}
	/* It was installed after a tracer had been killed. */
	if (task->own_filter)
		return leave_inert(space,
				   "its seccomp filter might forbid the calls that remove it");
	if (space->child_shares_memory)
		return leave_inert(space, "a child shares its memory");
	if (!mappings_read(&mappings, task->tid) ||
	    (space->journal.image == IMAGE_PRESENT && !gate_set(task->tid, false)))
		return leave_inert(space, "its memory cannot be written");
	region_drop(space);
	for (const struct task *thread = space->process->threads; thread; thread = thread->next)
		move_clean(thread);
	if (!remove_recorder(space, task, &mappings))
		return leave_inert(space, "its code cannot be written");
	enter_phase(space, PROCESS_ON_STOPS);
	freeze_end(space);
}

/* One process at a time, so that each waits only for its own turn. */
static bool is_anothers_turn(const struct detached_space *space)
{
	for (const struct detached_space *other = space->engine->spaces; other; other = other->next)
		if (other->freeze_began)
			return true;
	return false;
}

/* False if it is not the time. */
static bool begin_attempt(struct detached_space *space, const struct task *task)
{
	bool is_removing = space->phase == PROCESS_REMOVING;

	if (is_anothers_turn(space) && (!is_removing || space->engine->is_leaving)) {
		look_after(space, LOOK_PERIOD);
		return false;
	}
	if (!is_removing) {
		const char *obstacle = phase_prepare(space, task->tid);

		if (obstacle) {
			say_obstacle(space, obstacle, space->engine->planner.place);
			phase_remove(space, obstacle);
			return false;
		}
		space->phase = PROCESS_INSTALLING;
	}
	freeze_begin(space);
	return true;
}

static const char *why_not_removed(const struct task *live, bool is_frozen)
{
	if (is_frozen)
		return "none of its threads can be interrupted for the calls that remove it";
	return live->phase == TASK_LISTENING ? "it has been stopped inside the recorder"
					     : "one of its threads does not stop";
}

static void on_timer(struct timer *timer)
{
	struct detached_space *space = container_of(timer, struct detached_space, timer);
	const struct task *live = live_thread(space);
	int64_t patience = FIRST_PATIENCE << MIN(space->attempts, (unsigned)MAX_DOUBLINGS);

	if (space->phase == PROCESS_RECORDING || space->phase == PROCESS_ON_STOPS)
		return;
	if (!live) {
		space->freeze_began = 0;
		return enter_phase(space, PROCESS_ON_STOPS);
	}
	if (loss_is_reported(space)) {
		freeze_end(space);
		return look_after(space, LOOK_PERIOD);
	}
	if (!space->freeze_began && !begin_attempt(space, live))
		return;

	bool is_frozen = freeze_advance(space);
	struct task *task = is_frozen ? choose_thread(space) : NULL;

	if (task && !loss_is_reported(space))
		return space->phase == PROCESS_REMOVING ? take_out(space, task)
							: install(space, task);
	if ((task || !is_frozen) &&
	    clock_now() - space->freeze_began < patience + freeze_allowance(space))
		return look_after(space, LOOK_PERIOD);
	if (space->phase == PROCESS_REMOVING && space->attempts >= MAX_DOUBLINGS &&
	    clock_now() - space->phase_began > REMOVAL_PATIENCE)
		return leave_inert(space, why_not_removed(live, is_frozen));
	space->attempts++;
	loss_check_threads(space);
	freeze_end(space);
	look_after(space, space->phase == PROCESS_REMOVING ? patience : 4 * patience);
}

void phase_note_stop(struct detached_space *space, struct task *task)
{
	if (space->phase == PROCESS_WAITING &&
	    ++space->stops == (space->is_complete ? HOT_CHILD : HOT_PROGRAM))
		look_after(space, 0);
	if (freeze_wants(space, task) && task->detached->place == AT_INTERRUPT) {
		task_hold(task);
		look_after(space, 0);
	}
}
