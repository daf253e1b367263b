/* Decides when a process and its sites are worth the trouble, and puts the pieces in place. */
#include "capture/recorder/install.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "capture/recorder/host.h"
#include "capture/recorder/rewrite.h"
#include "capture/recorder/share.h"
#include "capture/stops/clone_flags.h"
#include "tracee/memory.h"

/*
 * Setting a process up costs about as much as 12 stopped calls. Patching a site costs as much
 * as one, or as three among threads: so a call that stops in a lone thread counts twice.
 */
enum { HOT_PROCESS = 24, HOT_SITE = 4, WARM_SITE = 2 };
/* A forked child has the code and the patches, and needs only memory to share. */
enum { HOT_CHILD = 12 };
/* The first process to be patched also waits some milliseconds for the decoder to be loaded. */
enum { HOT_FIRST_PROCESS = 48 };

enum site_state { SITE_COUNTING, SITE_PATCHED, SITE_UNPATCHABLE };

struct site_count {
	uint64_t ip;
	uint32_t count;
	enum site_state state;
	UT_hash_handle hh;
};

static const uint8_t recorder_image[] = {
#include "recorder_image.inc"
};

_Static_assert(sizeof(recorder_image) <= RECORDER_SCRATCH, "the recorder has outgrown its mapping");

void install_forget_counts(struct recorder_space *space)
{
	HASH_RELEASE(space->counts, free);
}

static struct site_count *find_site(const struct recorder_space *space, uint64_t ip)
{
	struct site_count *site;

	HASH_FIND(hh, space->counts, &ip, sizeof(ip), site);
	return site;
}

bool install_has_failed(const struct recorder_space *space, uint64_t ip)
{
	const struct site_count *site = find_site(space, ip);

	return site && site->state == SITE_UNPATCHABLE;
}

static struct site_count *get_site(struct recorder_space *space, uint64_t ip)
{
	struct site_count *site = find_site(space, ip);

	if (!site) {
		site = NEW(struct site_count);
		site->ip = ip;
		HASH_ADD(hh, space->counts, ip, sizeof(site->ip), site);
	}
	return site;
}

/* The mappings would count against a limit, and an unreadable program's memory is closed to us. */
static bool can_host_recorder(const struct task *task)
{
	struct rlimit limit;

	return prlimit(task->tid, RLIMIT_AS, NULL, &limit) == 0 &&
	       limit.rlim_cur == RLIM_INFINITY &&
	       memory_read_word(task->tid, task->raw.ip - SYSCALL_SIZE, SYSCALL_SIZE);
}

static bool map_recorder(struct remote *remote)
{
	const uint64_t args[6] = {RECORDER_BASE, RECORDER_SIZE, PROT_READ | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX};

	if (remote_bare_call(remote, SYS_mmap, args) != RECORDER_BASE)
		return false;
	if (remote_write(remote, RECORDER_BASE, recorder_image, sizeof(recorder_image)) &&
	    host_prepare(remote))
		return true;
	/* The return path may be missing. */
	remote->return_path = (struct return_path){0};
	remote->after_instruction = registers_ip(&remote->own);
	remote_bare_call(remote, SYS_munmap, args);
	return false;
}

/* Anyone who shares the memory or the fds could see the region's fd. */
static bool can_set_up(const struct task *task)
{
	return task_is_alone(task) && task->files.table->references == 1;
}

/* False if the process is not to have the recorder. */
static bool admits(const struct recorder *recorder, struct recorder_space *space,
		   const struct task *task)
{
	if (!can_set_up(task))
		return false;
	if (!recorder->lane_limit || (!space->has_recorder && !can_host_recorder(task)))
		space->state = SPACE_CLOSED;
	return space->state == SPACE_OPEN;
}

static void set_up(struct recorder *recorder, struct recorder_space *space, struct remote *remote)
{
	remote_expect_writes(remote);
	space->has_recorder = space->has_recorder || map_recorder(remote);
	space->share = space->has_recorder ? share_new(recorder, remote) : NULL;
	if (!space->share || !host_open_lanes(space->share, remote))
		space->state = SPACE_CLOSED;
	for (size_t i = 0; space->share && i < space->patches.site_count; i++)
		share_note_patched(space->share, space->patches.sites[i].ip);
}

bool install_before_thread(struct recorder *recorder, struct task *task)
{
	struct recorder_space *space = recorder_space_of(task);
	struct remote remote;

	if (space->share || !(clone_flags_asked(task) & CLONE_THREAD) ||
	    !admits(recorder, space, task))
		return false;
	borrow_with_recorder(task, &remote);
	set_up(recorder, space, &remote);
	task_give_back(task, &remote);
	return true;
}

static enum site_state patch_site(struct remote *remote, struct patches *patches,
				  const struct mappings *mappings, uint64_t ip)
{
	const struct mapping *code = rewrite_find_code(mappings, ip - 1);

	/* A forked child has its parent's patches, but not its counts. */
	if (patches_site(patches, ip))
		return SITE_PATCHED;
	if (!code)
		return SITE_UNPATCHABLE;

	int64_t error = patches_arena(patches, ip)
				? 0
				: rewrite_add_arena(remote, patches, mappings, code, ip);

	/* Another thread has taken the gap, and there will be more. */
	if (error == -EEXIST)
		return SITE_COUNTING;
	return !error && rewrite_site(remote, patches, code, ip) ? SITE_PATCHED : SITE_UNPATCHABLE;
}

/* Takes along every site that is getting warm, since reading the mappings costs the most. */
static void patch_warm_sites(struct recorder_space *space, struct remote *remote,
			     struct mappings *mappings)
{
	remote_expect_writes(remote);
	if (!mappings->count)
		mappings_read(mappings, remote->tid);
	for (struct site_count *site = space->counts; site; site = site->hh.next)
		if (site->state == SITE_COUNTING && site->count >= WARM_SITE) {
			share_note_patched(space->share, site->ip);
			site->state = patch_site(remote, &space->patches, mappings, site->ip);
		}
}

/* We could not tell whether the child's copy of the memory was made before a change or after. */
static bool is_forking(const struct process *process)
{
	for (const struct task *thread = process->threads; thread; thread = thread->next)
		if (thread->clone.entered && thread->in_syscall &&
		    !(thread->clone.flags & CLONE_VM))
			return true;
	return false;
}

/* At the first call from each file, the sites that the program used before become hot. */
static bool recall_sites(struct recorder_space *space, const struct task *task,
			 struct mappings *mappings)
{
	uint64_t ip = task->raw.ip;
	AUTO_FREE uint64_t *sites = NULL;

	if (!recall_lacks(&space->recall, ip))
		return false;
	mappings_read(mappings, task->tid);
	recall_add(&space->recall, rewrite_find_code(mappings, ip - 1), ip);
	if (!space->recall.expects_calls)
		return false;

	size_t count = experience_sites(&space->recall, &space->patches, task->tid, ip, &sites);

	for (size_t i = 0; i < count; i++)
		get_site(space, sites[i])->count = HOT_SITE;
	return count;
}

static bool is_hot(const struct recorder *recorder, const struct recorder_space *space)
{
	uint64_t enough = space->patches.site_count ? HOT_CHILD
			  : recorder->has_decoder   ? HOT_PROCESS
						    : HOT_FIRST_PROCESS;

	return recorder->eager || space->recall.expects_calls ||
	       space->recall.stopped_calls >= enough;
}

/* A vfork child would only patch its parent's code. */
static bool can_patch(struct recorder *recorder, struct recorder_space *space,
		      const struct task *task)
{
	if (task->process->space->references > 1 || is_forking(task->process))
		return false;
	recorder->has_decoder = patch_can_plan();
	recorder->lacks_decoder = !recorder->has_decoder;
	if (recorder->lacks_decoder)
		space->state = SPACE_CLOSED;
	return recorder->has_decoder;
}

/* A jump that comes before the system call instruction would be missed by starting over at that. */
static void restart_in_stub(struct task *task, const struct patches *patches)
{
	const struct patch_site *site = patches_site(patches, task->raw.ip);

	if (site && site->lead.size)
		task->raw.ip = site->stub + STUB_CALL + SYSCALL_SIZE;
}

bool install_consider(struct recorder *recorder, struct task *task)
{
	struct recorder_space *space = recorder_space_of(task);
	AUTO_MAPPINGS struct mappings mappings = {0};
	bool has_recalled = recall_sites(space, task, &mappings);
	struct site_count *site = get_site(space, task->raw.ip);
	struct share *share = space->share;
	struct remote remote;

	experience_note(&space->recall, &space->patches, task->tid, site->ip);
	site->count += task_is_alone(task) ? 2 : 1;
	site->count = recorder->eager ? HOT_SITE : MIN(site->count, (uint32_t)HOT_SITE);
	if (!is_hot(recorder, space) || (!share && !admits(recorder, space, task)))
		return false;

	bool needs_lanes = share && !reader_of(task) && share_is_full(share) &&
			   share->lanes_mapped < recorder->lane_limit;
	bool patches =
		(has_recalled || (site->state == SITE_COUNTING && site->count >= HOT_SITE)) &&
		can_patch(recorder, space, task);

	if (space->state != SPACE_OPEN || (share && !needs_lanes && !patches))
		return false;
	borrow_with_recorder(task, &remote);
	if (!share)
		set_up(recorder, space, &remote);
	else if (needs_lanes && !share_grow(recorder, share, &remote))
		space->state = SPACE_CLOSED;
	if (patches && space->state == SPACE_OPEN)
		patch_warm_sites(space, &remote, &mappings);
	if (space->state == SPACE_OPEN)
		restart_in_stub(task, &space->patches);
	task_give_back(task, &remote);
	return true;
}
