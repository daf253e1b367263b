/* Decides when a process and its sites are worth the trouble, and puts the pieces in place. */
#include "capture/fast/fast.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "base/match.h"
#include "capture/fast/remote.h"
#include "capture/memory.h"
#include "capture/proc/proc.h"

/* Setting a process up costs about as much as 20 stopped calls, and patching a site as 3. */
enum { HOT_PROCESS = 48, HOT_SITE = 4, HOT_SITE_AMONG_THREADS = 32, WARM_SITE = 2 };

struct site_count {
	uint64_t ip;
	uint32_t number;
	uint32_t count;
	bool settled; /* patched, or not to be */
	UT_hash_handle hh;
};

static const uint8_t recorder_image[] = {
#include "recorder_image.inc"
};

_Static_assert(sizeof(recorder_image) <= RECORDER_SIZE, "the recorder has outgrown its mapping");

void install_forget_counts(struct fast_space *space)
{
	HASH_RELEASE(space->counts, free);
}

static struct site_count *count_call(struct fast_space *space, const struct raw_call *call)
{
	struct site_count *site;

	HASH_FIND(hh, space->counts, &call->ip, sizeof(call->ip), site);
	if (!site) {
		site = NEW(struct site_count);
		site->ip = call->ip;
		HASH_ADD(hh, space->counts, ip, sizeof(site->ip), site);
	}
	site->number = (uint32_t)call->number;
	site->count++;
	space->stopped_calls++;
	return site;
}

static int64_t map_code(struct task *task, uint64_t address, uint64_t size)
{
	const uint64_t args[6] = {address, size, PROT_READ | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX};

	return remote_call(task, SYS_mmap, args);
}

/* The mappings would count against a limit, and leaving the recorder would upset a shadow stack. */
static bool can_host_recorder(const struct task *task)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *status = proc_read(&buffer, task->tid, "status");
	const char *features = status ? proc_field(status, "x86_Thread_features") : NULL;
	struct rlimit limit;

	return status && !(features && has_prefix(features, "shstk")) &&
	       prlimit(task->tid, RLIMIT_AS, NULL, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

static bool add_share(struct fast *fast, struct fast_space *space, struct task *task)
{
	struct share *share = share_new(fast, task);

	if (!share) {
		space->given_up = true;
		return false;
	}

	/* A forked child has its parent's region there. */
	const uint64_t args[6] = {(uint64_t)share->id, REGION_BASE,
				  space->had_share ? SHM_REMAP : 0};

	if (remote_call(task, SYS_shmat, args) == REGION_BASE) {
		space->share = share;
		space->had_share = true;
	} else {
		share_free(fast, share);
		space->given_up = true;
	}
	return true;
}

/* One remote call at a time. True if it made one. */
static bool set_up(struct fast *fast, struct fast_space *space, struct task *task)
{
	if (space->has_recorder)
		return add_share(fast, space, task);
	space->given_up = !can_host_recorder(task);
	if (space->given_up)
		return false;
	space->has_recorder =
		map_code(task, RECORDER_BASE, RECORDER_SIZE) == RECORDER_BASE &&
		memory_write(task->tid, RECORDER_BASE, recorder_image, sizeof(recorder_image));
	space->given_up = !space->has_recorder;
	return true;
}

/* Takes along every site that is getting warm, since the other threads are stopped anyway. */
static void patch_warm_sites(struct fast_space *space, const struct task *task,
			     const struct areas *areas)
{
	for (struct site_count *site = space->counts; site; site = site->hh.next) {
		struct code_range code;

		if (site->settled || site->count < WARM_SITE ||
		    !patches_reach(&space->patches, site->ip))
			continue;
		site->settled = true;
		if (!patches_within(&space->patches, site->ip - 7, 7) &&
		    remote_find_code(areas, site->ip - 1, &code))
			patch_site(&space->patches, task->tid, site->ip, site->number, code.start,
				   code.end);
	}
}

/* True if it made a remote call. */
static bool patch_hot_site(struct fast_space *space, struct task *task, struct site_count *site)
{
	AUTO_AREAS struct areas areas = {0};
	struct code_range code;
	bool is_code =
		areas_read(&areas, task->tid) && remote_find_code(&areas, site->ip - 1, &code);

	if (is_code && patches_reach(&space->patches, site->ip)) {
		remote_stop_others(task);
		patch_warm_sites(space, task, &areas);
		return false;
	}
	if (!is_code || !code.gap) {
		site->settled = true;
		return false;
	}

	int64_t mapped = map_code(task, code.gap, ARENA_SIZE);

	/* After EEXIST another thread has taken the gap, and there will be more. */
	if (mapped == (int64_t)code.gap)
		patches_add_arena(&space->patches, code.gap);
	else if (mapped != -EEXIST)
		site->settled = true;
	return true;
}

/* We could not tell whether the child's copy of the memory was made before a change or after. */
static bool is_forking(const struct process *process)
{
	for (const struct task *thread = process->threads; thread; thread = thread->next)
		if (thread->cloning && thread->in_syscall && !(thread->clone_flags & CLONE_VM))
			return true;
	return false;
}

bool install_consider(struct fast *fast, struct task *task)
{
	struct fast_space *space = fast_space_of(task);
	struct site_count *site = count_call(space, &task->raw);
	bool alone = !task->process->threads->next;

	if (fast->eager)
		site->count = HOT_SITE_AMONG_THREADS;
	/* The other users of a shared address space, such as a vfork parent, cannot be stopped. */
	if ((space->stopped_calls < HOT_PROCESS && !fast->eager) ||
	    task->process->space->references > 1)
		return false;
	if (!space->share)
		return !is_forking(task->process) && set_up(fast, space, task);
	return !site->settled && site->count >= (alone ? HOT_SITE : HOT_SITE_AMONG_THREADS) &&
	       !is_forking(task->process) && patch_hot_site(space, task, site);
}

void install_withdraw(struct task *task, uint64_t start, uint64_t size)
{
	struct fast_space *space = fast_space_of(task);

	if (!patches_within(&space->patches, start, size))
		return;
	remote_stop_others(task);
	patches_undo(&space->patches, task->tid, start, size);
	space->given_up = true;
}
