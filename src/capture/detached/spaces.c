#include "capture/detached/spaces.h"

#include <linux/kcmp.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "capture/detached/audit.h"
#include "capture/detached/install.h"
#include "capture/detached/loss.h"
#include "capture/detached/move.h"
#include "capture/detached/phases.h"
#include "capture/detached/region.h"
#include "tracee/ending.h"

#define DEFAULT_PATIENCE (80 * MILLISECOND)
#define SLICE (SLICE_MILLISECONDS * MILLISECOND)
#define WATCH_PERIOD (50 * MILLISECOND)
#define CODE_AUDIT_PERIOD (2 * SECOND)
/* A process that is gone by then was not worth the recorder. */
#define CHILD_DELAY (20 * MILLISECOND)
#define PROGRAM_DELAY (300 * MILLISECOND)

static struct detached_space *space_new(struct detached *engine, pid_t pid)
{
	struct detached_space *space = NEW(struct detached_space);

	space->engine = engine;
	space->pid = pid;
	space->pidfd = ending_watch(pid);
	return space;
}

static void space_free(struct detached_space *space)
{
	space->process = NULL;
	region_drop(space);
	timer_cancel(&space->engine->tracer->timers, &space->timer);
	timer_cancel(&space->engine->tracer->timers, &space->thaw_timer);
	journal_deinit(&space->journal);
	close_fd(&space->pidfd);
	free(space);
}

static void on_watch(struct timer *timer)
{
	struct detached *engine = container_of(timer, struct detached, watch);
	struct detached_space *space;
	struct detached_space *next;

	DL_FOREACH_SAFE (engine->spaces, space, next) {
		if (loss_check_death(space) || space->phase != PROCESS_RECORDING || !space->process)
			continue;
		/* Another process may have set a limit for it. */
		if (recorder_space_of(space->process->threads)->state >= SPACE_LEAVING)
			phase_remove(space, "it has been given a limit on its address space");
		else if (engine->tracer->now - space->code_audited_at > CODE_AUDIT_PERIOD &&
			 !audit_code(space))
			phase_remove(space, GENERATES_CALLS);
	}
	timer_set(&engine->tracer->timers, timer, clock_now() + WATCH_PERIOD, on_watch);
}

/* The recorder's own space must exist, and is told to install nothing. */
static void give_space(struct task *task, struct detached_space *space)
{
	struct detached *engine = space->engine;
	void **slot = &task->process->space->slots[EXTENSION_RECORDER];

	if (!*slot)
		*slot = NEW(struct recorder_space);
	recorder_space_of(task)->state = MAX(recorder_space_of(task)->state, SPACE_CLOSED);
	space->process = task->process;
	task->process->space->detached = space;
	DL_APPEND(engine->spaces, space);
	if (!engine->watch.prev)
		timer_set(&engine->tracer->timers, &engine->watch, clock_now() + WATCH_PERIOD,
			  on_watch);
}

static void give_state(struct task *task)
{
	if (!task->detached)
		task->detached = NEW(struct detached_task);
}

/* Returns the other iotrace that is recording the process, or 0. */
static pid_t read_journal(struct detached_space *space, pid_t tid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};

	mappings_read(&mappings, tid);
	journal_read(&space->journal, tid, &mappings);
	return region_other_reader(&mappings, space->journal.tracer);
}

void spaces_adopt(struct task *task)
{
	struct detached *engine = detached_of(task->tracer);
	struct detached_space *space = detached_space_of(task);

	give_state(task);
	if (space) {
		/* After a loss, some of its threads were still seized. */
		if (task->is_attached && !space->control && space->phase != PROCESS_WAITING &&
		    space->phase != PROCESS_ON_STOPS && space->phase != PROCESS_REMOVING)
			phase_start(space, 0);
		return;
	}
	DL_SEARCH_SCALAR(engine->prepared, space, pid, task->process->pid);
	if (space)
		DL_DELETE(engine->prepared, space);
	else
		space = space_new(engine, task->process->pid);
	if (!space->is_planned && read_journal(space, task->tid)) {
		journal_deinit(&space->journal);
		space->obstacle = "another iotrace is recording it";
	}
	if (space->journal.image == IMAGE_PRESENT)
		gate_set(task->tid, false);
	give_space(task, space);
	phase_start(space, 0);
	if (space->obstacle)
		phase_remove(space, space->obstacle);
}

static bool shares_with_child(struct family *family, pid_t pid, int kind)
{
	CLEANUP(pid_list_deinit) struct pid_list children = {0};

	family_add_children(family, pid, &children);
	for (size_t i = 0; i < children.count; i++)
		if (family_shares(pid, children.items[i], kind))
			return true;
	return false;
}

static int read_patience(struct detached *engine)
{
	const char *text = getenv("IOTRACE_PATIENCE");
	int64_t patience = DEFAULT_PATIENCE;

	if (text && (!parse_time(text, 0, &patience) || patience < SLICE || patience > 60 * SECOND))
		return fail("IOTRACE_PATIENCE cannot be '%s'; give a time from 10ms to 60s", text);
	engine->wanted.patience = (uint32_t)(patience / SLICE);
	return 0;
}

int spaces_prepare(struct tracer *tracer, const struct pid_list *processes)
{
	CLEANUP(family_deinit) struct family family = {0};
	struct detached *engine = detached_of(tracer);

	if (read_patience(engine) < 0)
		return -1;
	for (size_t i = 0; i < processes->count; i++) {
		struct detached_space *space = space_new(engine, processes->items[i]);
		pid_t other = read_journal(space, space->pid);

		DL_APPEND(engine->prepared, space);
		if (other)
			return fail("cannot attach to %d: already traced by iotrace (%d); "
				    "end that first",
				    space->pid, other);
		/* An obstacle shows again once the process is seized, if it still holds. */
		if (!engine->only_removes)
			phase_prepare(space, space->pid);
		/* A vfork child shares its memory too, but not for long. */
		space->child_shares_memory = shares_with_child(&family, space->pid, KCMP_VM) &&
					     !usleep(CHILD_DELAY / MICROSECOND) &&
					     shares_with_child(&family, space->pid, KCMP_VM);
		if (space->child_shares_memory ||
		    shares_with_child(&family, space->pid, KCMP_FILES))
			space->obstacle = "it shares its memory or fds with a child";
	}
	return 0;
}

bool spaces_find_recorder(pid_t pid)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	CLEANUP(journal_deinit) struct journal_copy journal = {0};

	if (mappings_read(&mappings, pid))
		journal_read(&journal, pid, &mappings);
	return journal.image == IMAGE_PRESENT;
}

void spaces_note_spawn(const struct task *parent, struct task *child)
{
	struct detached *engine = detached_of(child->tracer);
	const struct detached_space *from = parent ? detached_space_of(parent) : NULL;

	give_state(child);
	if (detached_space_of(child) && !own_space(child) && move_finds_others_lane(child))
		loss_declare(detached_space_of(child));
	if (detached_space_of(child))
		return;
	if (!from)
		return spaces_adopt(child);

	struct detached_space *space = space_new(engine, child->process->pid);

	journal_inherit(&space->journal, &from->journal);
	space->is_complete = from->is_complete;
	give_space(child, space);
	phase_start(space, from->is_complete ? CHILD_DELAY : PROGRAM_DELAY);
}

void spaces_note_exec(struct task *task)
{
	struct detached *engine = detached_of(task->tracer);
	struct detached_space *space = space_new(engine, task->process->pid);

	*task->detached = (struct detached_task){0};
	/* The old one lives on if a vfork child has it. */
	for (struct detached_space *old = engine->spaces; old; old = old->next)
		if (old->process == task->process)
			old->process = NULL;
	give_space(task, space);
	phase_start(space, PROGRAM_DELAY);
}

void spaces_remove(struct detached_space *space)
{
	DL_DELETE(space->engine->spaces, space);
	space_free(space);
}

void spaces_deinit(struct detached *engine)
{
	while (engine->prepared) {
		struct detached_space *space = engine->prepared;

		DL_DELETE(engine->prepared, space);
		space_free(space);
	}
	timer_cancel(&engine->tracer->timers, &engine->watch);
}
