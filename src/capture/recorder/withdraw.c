/*
 * Some calls would make the program notice the recorder: they count its mappings against
 * a limit, restrict where calls may come from, or take away what it relies on. It leaves
 * the process before such a call runs, for good.
 */
#include "capture/recorder/withdraw.h"

#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/recorder/host.h"
#include "capture/recorder/lanes.h"
#include "capture/recorder/rewrite.h"
#include "capture/recorder/share.h"
#include "tracee/memory.h"

enum { SET_SYSCALL_USER_DISPATCH = 59 /* Linux 5.11 */ };

static const struct noticing_call noticing_calls[] = {
	{CALL_mlockall, {0, MCL_CURRENT, MCL_CURRENT}},
	{CALL_mlockall, {0, MCL_FUTURE, MCL_FUTURE}},
	{CALL_setrlimit, {0, UINT32_MAX, RLIMIT_AS}},
	{CALL_prlimit64, {1, UINT32_MAX, RLIMIT_AS}},
	{CALL_prctl, {0, UINT32_MAX, SET_SYSCALL_USER_DISPATCH}},
	/* Without root, its code could not be put back after this one. */
	{CALL_prctl, {0, UINT32_MAX, PR_SET_DUMPABLE}},
	{CALL_prctl, {0, UINT32_MAX, PR_SET_SECCOMP}},
	{CALL_seccomp, {0, UINT32_MAX, SECCOMP_SET_MODE_FILTER}},
};

/* A program that is about to rewrite its code must find it as it was. */
static const struct trap_condition makes_writable = {2, PROT_WRITE, PROT_WRITE};

/* NULL after the last. */
static const struct noticing_call *noticing_call(size_t index)
{
	if (index < host_noticing_call_count)
		return &host_noticing_calls[index];
	index -= host_noticing_call_count;
	return index < ARRAY_SIZE(noticing_calls) ? &noticing_calls[index] : NULL;
}

void withdraw_add_traps(struct traps *traps)
{
	for (size_t i = 0; noticing_call(i); i++)
		traps_add_if(traps, noticing_call(i)->id, noticing_call(i)->condition);
	traps_add_if(traps, CALL_mprotect, makes_writable);
	traps_add_if(traps, CALL_pkey_mprotect, makes_writable);
}

static bool sets_finite_limit(const struct task *task, uint64_t address)
{
	return address && memory_read_word(task->tid, address, sizeof(rlim_t)) != RLIM_INFINITY;
}

/* The task whose process the call would make notice the recorder, or NULL. */
static struct task *who_would_notice(struct task *task, const struct call *row)
{
	const uint64_t *args = task->raw.args;
	bool listed = false;

	for (size_t i = 0; noticing_call(i); i++)
		listed |= noticing_call(i)->id == row->id &&
			  trap_condition_holds(&noticing_call(i)->condition, args);
	if (!listed)
		return NULL;
	switch (row->id) {
	case CALL_setrlimit:
		return sets_finite_limit(task, args[1]) ? task : NULL;
	case CALL_prlimit64:
		if (!sets_finite_limit(task, args[2]))
			return NULL;
		/* In a pid namespace a process has another id for itself than we have. */
		return !(pid_t)args[0] || (pid_t)args[0] == task->view.own_pid(&task->view)
			       ? task
			       : task_find(task->tracer, (pid_t)args[0]);
	case CALL_prctl:
		return (uint32_t)args[0] == PR_SET_DUMPABLE && (args[1] || geteuid() == 0) ? NULL
											   : task;
	case CALL_seccomp: /* libseccomp probes for features without a filter */
		return args[2] ? task : NULL;
	default:
		return task;
	}
}

static void unmap_code(struct recorder_space *space, struct remote *remote)
{
	const uint64_t recorder[6] = {RECORDER_BASE, RECORDER_SIZE};

	for (size_t i = 0; i < space->patches.arena_count; i++)
		REMOTE_CALL(remote, SYS_munmap, space->patches.arenas[i].base, ARENA_SIZE);
	remote_bare_call(remote, SYS_munmap, recorder);
	patches_deinit(&space->patches);
	space->has_recorder = false;
}

/* No more stubs will be made, so the pages without one can go. */
static void trim_arena(const struct stub_arena *arena, struct remote *remote)
{
	uint64_t unused_from = arena->base;
	uint64_t end = arena->base + ARENA_SIZE;

	for (uint64_t at = arena->base; at <= end; at += STUB_SIZE) {
		uint64_t page = at - at % PAGE_BYTES;

		if (arena_is_free(arena, at))
			continue;
		if (unused_from < page)
			REMOTE_CALL(remote, SYS_munmap, unused_from, page - unused_from);
		unused_from = page + PAGE_BYTES;
	}
}

/* Other threads may be blocked in a stub or in the recorder, so with them that code stays. */
static void withdraw(struct recorder *recorder, struct recorder_space *space, struct task *task)
{
	struct remote remote;

	reader_remove(recorder, task);
	borrow_with_recorder(task, &remote);
	rewrite_undo(&remote, &space->patches, 0, UINT64_MAX);

	/* A patch that could not be undone needs the recorder. */
	bool is_clean = !patches_within(&space->patches, 0, UINT64_MAX);

	host_close_lanes(&remote, is_clean);
	if (space->share && lanes_await_quiet(space->share))
		share_unmap(recorder, space->share, &remote);
	if (is_clean && task_is_alone(task))
		unmap_code(space, &remote);
	for (size_t i = 0; i < space->patches.arena_count; i++)
		trim_arena(&space->patches.arenas[i], &remote);
	task_give_back(task, &remote);
}

static bool undo_if_patched(struct recorder_space *space, struct task *task)
{
	uint64_t start = task->raw.args[0];
	uint64_t size = roundup(task->raw.args[1], PAGE_BYTES);
	struct remote remote;

	if (space->undo_failed || !patches_within(&space->patches, start, size))
		return false;
	borrow_with_recorder(task, &remote);
	rewrite_undo(&remote, &space->patches, start, size);
	task_give_back(task, &remote);
	space->undo_failed = patches_within(&space->patches, start, size);
	space->state = MAX(space->state, SPACE_CLOSED);
	return true;
}

bool withdraw_before_call(struct recorder *recorder, struct task *task)
{
	const struct call *row = call_by_number(task->raw.arch, task->raw.number);
	const struct task *noticing = row ? who_would_notice(task, row) : NULL;
	struct recorder_space *space = noticing ? recorder_space_of(noticing) : NULL;

	if (space && space->state < SPACE_LEAVING) {
		space->state = space->has_recorder ? SPACE_LEAVING : SPACE_WITHDRAWN;
		if (space->share)
			lanes_disable(space->share);
	}
	space = recorder_space_of(task);
	if (!space || !space->has_recorder || task->raw.arch != ARCH_NATIVE || task->shield ||
	    task->own_filter)
		return false;
	if (space->state == SPACE_LEAVING) {
		withdraw(recorder, space, task);
		space->state = SPACE_WITHDRAWN;
		return true;
	}
	return row && (row->id == CALL_mprotect || row->id == CALL_pkey_mprotect) &&
	       trap_condition_holds(&makes_writable, task->raw.args) &&
	       undo_if_patched(space, task);
}
