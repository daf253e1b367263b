#include "capture/detached/install.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/match.h"
#include "capture/detached/move.h"
#include "capture/detached/region.h"
#include "capture/recorder/share.h"
#include "tracee/family.h"
#include "tracee/memory.h"
#include "tracee/proc.h"

#define STANDARD_SIGNALS UINT64_C(0x7fffffff)
#define SCRATCH (HANDLERS_BASE + offsetof(struct handlers, scratch))

struct code_change {
	struct detached_space *space;
	struct journal_copy *journal;
	struct injection injection;
	struct remote *remote;
	int memory;
};

static bool has_locked_memory(const char *status)
{
	const char *locked = proc_field(status, "VmLck");

	return locked && strtol(locked, NULL, 10);
}

const char *install_obstacle(pid_t pid, pid_t tid)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *text = proc_read(&buffer, tid, "status");
	const char *features = text ? proc_field(text, "x86_Thread_features") : NULL;
	struct proc_status status;
	struct rlimit limit;

	if (!text || !proc_status(tid, &status))
		return "it has exited";
	if (share_lane_limit() < MAX_LANES)
		return "the limit on the size of files (ulimit -f) is too low for the shared memory";
	if (status.seccomp_mode)
		return "its seccomp filter might forbid the recorder's calls";
	if (features && has_prefix(features, "shstk"))
		return "it has a shadow stack";
	if (has_locked_memory(text))
		return "it locks its memory";
	if (prlimit(tid, RLIMIT_AS, NULL, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
		return "it has a limit on its address space";
	if (family_shares(pid, status.parent, KCMP_VM) ||
	    family_shares(pid, status.parent, KCMP_FILES))
		return "it shares memory or fds with its parent";
	return NULL;
}

static bool put(const struct code_change *change, uint64_t address, const void *data, size_t size)
{
	return pwrite(change->memory, data, size, (off_t)address) == (ssize_t)size;
}

static bool get(const struct code_change *change, uint64_t address, void *into, size_t size)
{
	return pread(change->memory, into, size, (off_t)address) == (ssize_t)size;
}

static bool put_field(const struct code_change *change, size_t offset, uint64_t value)
{
	return put(change, JOURNAL_BASE + offset, &value, sizeof(value));
}

bool gate_set(pid_t tid, bool is_open)
{
	AUTO_CLOSE int memory = memory_open(tid);
	uint8_t value = is_open;

	return memory >= 0 && pwrite(memory, &value, sizeof(value), GATE_BASE) == sizeof(value);
}

/* Returns 0 or a negative errno. */
static int64_t map_code(struct remote *remote, uint64_t start, uint64_t size)
{
	int64_t mapped = REMOTE_CALL(remote, SYS_mmap, start, size, PROT_READ | PROT_EXEC,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX);

	return mapped == (int64_t)start ? 0 : MIN(mapped, (int64_t)-1);
}

/* With mlockall(MCL_FUTURE) and nothing locked so far, this first mapping is what shows it. */
static bool put_image(struct code_change *change)
{
	struct remote *remote = change->remote;
	struct journal_copy *journal = change->journal;
	AUTO_BUFFER struct buffer buffer = {0};

	if (journal->image == IMAGE_PRESENT)
		return true;
	if (journal->image == IMAGE_ABSENT &&
	    map_code(remote, JOURNAL_BASE, PRIVATE_END - JOURNAL_BASE) < 0)
		return false;
	journal->image = IMAGE_PARTIAL;

	const char *status = proc_read(&buffer, remote->tid, "status");

	if (!status || has_locked_memory(status) ||
	    REMOTE_CALL(remote, SYS_mprotect, HANDLERS_BASE, PRIVATE_END - HANDLERS_BASE,
			PROT_READ | PROT_WRITE) ||
	    REMOTE_CALL(remote, SYS_madvise, GATE_BASE, PAGE_BYTES, MADV_WIPEONFORK) ||
	    !put(change, RECORDER_BASE + IMAGE_NAME_SIZE, detached_image + IMAGE_NAME_SIZE,
		 detached_image_size - IMAGE_NAME_SIZE) ||
	    !put(change, RECORDER_BASE, detached_image, IMAGE_NAME_SIZE))
		return false;
	journal->image = IMAGE_PRESENT;
	return true;
}

static enum install_result put_arenas(struct code_change *change)
{
	struct journal_copy *journal = change->journal;
	const struct patches *patches = &journal->patches;

	for (size_t i = 0; i < patches->arena_count; i++)
		if (!put_field(change, offsetof(struct journal, arenas) + i * sizeof(uint64_t),
			       patches->arenas[i].base))
			return INSTALL_FAILED;
	for (; journal->mapped_arenas < patches->arena_count; journal->mapped_arenas++) {
		const size_t count_at = offsetof(struct journal, arena_count);

		if (!put_field(change, count_at, journal->mapped_arenas + 1))
			return INSTALL_FAILED;

		int64_t error = map_code(change->remote,
					 patches->arenas[journal->mapped_arenas].base, ARENA_SIZE);

		if (error)
			return put_field(change, count_at, journal->mapped_arenas) &&
					       error == -EEXIST
				       ? INSTALL_TRY_AGAIN
				       : INSTALL_FAILED;
	}
	return INSTALL_DONE;
}

static bool put_stubs(struct code_change *change)
{
	struct journal_copy *journal = change->journal;
	size_t count = journal->patches.site_count;

	for (size_t i = 0; i < count - journal->written_sites; i++) {
		const struct patch_plan *plan = &journal->plans[i];
		const struct moved_code *neighbour = &plan->site.neighbour;

		if (!put(change, plan->site.stub, plan->stub, sizeof(plan->stub)) ||
		    (neighbour->size &&
		     !put(change, neighbour->to, plan->neighbour, neighbour->size + JUMP_SIZE)))
			return false;
	}
	if (!put(change, JOURNAL_BASE + offsetof(struct journal, sites), journal->entries,
		 count * sizeof(*journal->entries)) ||
	    !put_field(change, offsetof(struct journal, site_count), count))
		return false;
	journal->written_sites = count;
	return true;
}

static bool make_edit(const struct code_change *change, const struct code_edit *edit)
{
	uint8_t now[MAX_EDIT];

	return !edit->size || (get(change, edit->address, now, edit->size) &&
			       (memcmp(now, edit->after, edit->size) == 0 ||
				(memcmp(now, edit->before, edit->size) == 0 &&
				 put(change, edit->address, edit->after, edit->size))));
}

/* Other code may have been mapped there since. */
static bool undo_edit(const struct code_change *change, const struct code_edit *edit)
{
	return !edit_is_in_force(change->memory, edit) ||
	       put(change, edit->address, edit->before, edit->size);
}

static bool patch_sites(const struct code_change *change, bool sets_actions, bool is_undo)
{
	const struct journal_copy *journal = change->journal;

	for (size_t i = 0; i < journal->written_sites; i++) {
		const struct code_edit *edits = journal->entries[i].patch.edits;

		if (journal->entries[i].sets_actions == sets_actions &&
		    !(is_undo ? undo_edit(change, &edits[1]) && undo_edit(change, &edits[0])
			      : make_edit(change, &edits[0]) && make_edit(change, &edits[1])))
			return false;
	}
	return true;
}

static bool change_action(struct code_change *change, int signal, bool is_undo)
{
	struct remote *remote = change->remote;
	struct handlers handlers;
	struct kernel_action *action = &handlers.scratch;

	if (REMOTE_CALL(remote, SYS_rt_sigaction, (uint64_t)signal, 0, SCRATCH, sizeof(uint64_t)) ||
	    !get(change, HANDLERS_BASE, &handlers, sizeof(handlers)))
		return false;
	if (is_undo ? !action_unwrap(&handlers, signal, action)
		    : !action_needs_thunk(action, signal == SIGSEGV || signal == SIGBUS))
		return true;
	if (!is_undo)
		action_note(&handlers, signal, action->flags);
	return (is_undo || action_wrap(&handlers, action)) &&
	       put(change, HANDLERS_BASE, &handlers, sizeof(handlers)) &&
	       !REMOTE_CALL(remote, SYS_rt_sigaction, (uint64_t)signal, SCRATCH, 0,
			    sizeof(uint64_t));
}

/* Setting an action discards the signal if it is pending and ignored, as a default may be. */
static bool change_actions(struct code_change *change, bool is_undo)
{
	struct proc_status status;
	struct handlers handlers;

	if (!proc_status(change->remote->tid, &status) ||
	    !get(change, HANDLERS_BASE, &handlers, sizeof(handlers)))
		return false;

	uint64_t signals = status.caught | (handlers.one_shots & ~status.pending);
	/* A C library gives its own real-time signals a handler at the moment that it sends one. */
	uint64_t ignored = proc_ignored_signals(&status) & STANDARD_SIGNALS;

	if (!put(change, HANDLERS_BASE + offsetof(struct handlers, ignored), &ignored,
		 sizeof(ignored)))
		return false;
	for (int signal = 1; signal < NSIG; signal++)
		if ((signals >> (signal - 1) & 1 || signal == SIGSEGV || signal == SIGBUS) &&
		    !change_action(change, signal, is_undo))
			return false;
	return true;
}

static bool set_changing(const struct code_change *change, bool is_changing)
{
	struct handlers handlers;

	if (!get(change, HANDLERS_BASE, &handlers, sizeof(handlers)))
		return false;
	handlers.is_pinned |= is_changing && handlers.is_changing;
	handlers.is_changing = is_changing;
	return put(change, HANDLERS_BASE, &handlers, sizeof(handlers));
}

/* A lead may be on the page before its call. */
static void note_patched(const struct share *share, const struct patch_site *site)
{
	share_note_patched(share, site->ip);
	if (site->lead.size)
		share_note_patched(share, site->lead.from + SYSCALL_SIZE);
}

/* The pin comes first, since we may be killed once a frame has changed. */
static bool redirect_frames(const struct code_change *change)
{
	const uint64_t pin = HANDLERS_BASE + offsetof(struct handlers, is_pinned);
	uint64_t is_pinned;

	if (!get(change, pin, &is_pinned, sizeof(is_pinned)) ||
	    !put(change, pin, &(uint64_t){true}, sizeof(is_pinned)))
		return false;
	for (const struct task *thread = change->space->process->threads; thread;
	     thread = thread->next)
		is_pinned |= !move_frames_in(thread);
	return put(change, pin, &is_pinned, sizeof(is_pinned));
}

/* A handler is wrapped only once the program cannot see that, and before a thread can need it. */
static enum install_result put_all(struct code_change *change, const struct task *task,
				   const struct mappings *mappings)
{
	struct detached_space *space = change->space;

	if (!put_image(change) ||
	    !put_field(change, offsetof(struct journal, tracer), (uint64_t)getpid()))
		return INSTALL_FAILED;
	if (!space->control &&
	    (!region_unmap(change->remote, mappings) || !region_make(space, &change->injection)))
		return INSTALL_FAILED;
	for (size_t i = 0; i < change->journal->patches.site_count; i++)
		note_patched(recorder_space_of(task)->share, &change->journal->patches.sites[i]);
	if (space->is_complete)
		return INSTALL_DONE;

	enum install_result result = put_arenas(change);

	if (result != INSTALL_DONE)
		return result;
	return put_stubs(change) && set_changing(change, true) &&
			       patch_sites(change, true, false) && change_actions(change, false) &&
			       set_changing(change, false) && patch_sites(change, false, false) &&
			       redirect_frames(change)
		       ? INSTALL_DONE
		       : INSTALL_FAILED;
}

/* A tracer that was killed may have used another place than we do. */
static void wipe_injections(pid_t tid, const struct mappings *mappings)
{
	for (const struct mapping *next = mappings->items; next < mappings->items + mappings->count;
	     next++)
		if (next->executable && !next->writable && !next->shared &&
		    injection_is_at(tid, next->end - INJECTION_SIZE))
			injection_wipe(tid, next->end - INJECTION_SIZE);
}

static bool borrow(struct injection *injection, const struct task *task,
		   const struct mappings *mappings)
{
	struct registers registers;

	if (!registers_get(&registers, task->tid, ARCH_NATIVE))
		return false;

	uint64_t code = injection_find_room(task->tid, mappings, registers_ip(&registers));

	return code && injection_begin(injection, task->process->pid, task->tid, code,
				       task->detached->restart_code);
}

static bool begin(struct code_change *change, const struct task *task,
		  const struct mappings *mappings)
{
	change->journal = &change->space->journal;
	change->remote = &change->injection.remote;
	wipe_injections(task->tid, mappings);
	return change->memory >= 0 && borrow(&change->injection, task, mappings);
}

enum install_result install_recorder(struct detached_space *space, struct task *task,
				     const struct mappings *mappings)
{
	AUTO_CLOSE int memory = memory_open(task->tid);
	struct code_change change = {.space = space, .memory = memory};

	if (!begin(&change, task, mappings))
		return INSTALL_FAILED;

	enum install_result result = put_all(&change, task, mappings);

	return injection_end(&change.injection) ? result : INSTALL_FAILED;
}

void install_more_lanes(struct detached_space *space, struct task *task)
{
	AUTO_MAPPINGS struct mappings mappings = {0};
	struct injection injection;

	if (!mappings_read(&mappings, task->tid))
		return;
	if (borrow(&injection, task, &mappings)) {
		region_grow(space, &injection);
		if (!injection_end(&injection))
			return;
	}
	space->is_region_fixed = share_is_full(recorder_space_of(task)->share);
}

/* The journal ends first, since it must list no site whose arena is gone. */
static void unmap_code(struct code_change *change)
{
	struct journal_copy *journal = change->journal;
	struct handlers handlers;

	if (!get(change, HANDLERS_BASE, &handlers, sizeof(handlers)) || handlers.busy ||
	    handlers.is_pinned || !put_field(change, offsetof(struct journal, site_count), 0))
		return;
	for (size_t i = 0; i < journal->mapped_arenas; i++)
		REMOTE_CALL(change->remote, SYS_munmap, journal->patches.arenas[i].base,
			    ARENA_SIZE);
	REMOTE_CALL(change->remote, SYS_munmap, JOURNAL_BASE, PRIVATE_END - JOURNAL_BASE);
	journal_deinit(journal);
}

bool remove_recorder(struct detached_space *space, struct task *task,
		     const struct mappings *mappings)
{
	AUTO_CLOSE int memory = memory_open(task->tid);
	struct code_change change = {.space = space, .memory = memory};

	if (!begin(&change, task, mappings))
		return false;

	bool is_undone = space->journal.image == IMAGE_PARTIAL ||
			 (patch_sites(&change, false, true) && set_changing(&change, true) &&
			  change_actions(&change, true) && patch_sites(&change, true, true) &&
			  set_changing(&change, false));

	if (region_unmap(change.remote, mappings) && is_undone)
		unmap_code(&change);
	injection_end(&change.injection);
	return is_undone;
}
