#include "capture/diagnosis/other_side.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "tracee/endpoint.h"
#include "tracee/fd_facts.h"
#include "tracee/locks.h"
#include "tracee/memory.h"
#include "tracee/pages.h"
#include "tracee/peers.h"
#include "tracee/proc.h"
#include "tracee/registers.h"

/* An event loop with more fds than this waits for nobody in particular. */
enum { MAX_POLLED = 8 };

void machine_survey_deinit(struct machine_survey *survey)
{
	family_deinit(&survey->family);
	fd_index_deinit(&survey->fds);
}

void sleeping_call_deinit(struct sleeping_call *call)
{
	file_unref(call->file);
	pid_list_deinit(&call->holders);
}

struct file *file_behind(struct tracer *tracer, pid_t pid, pid_t tid, int fd)
{
	struct fd_facts facts;

	if (fd < 0 || !fd_facts_read(&facts, &tracer->mounts, tid, fd))
		return NULL;
	if (facts.file->kind == KIND_SOCKET)
		facts.file->endpoint = endpoint_read(pid, fd, facts.file->inode);
	return facts.file;
}

/* Returns how many bytes could be read. */
static size_t read_argument(struct machine_survey *survey, const struct sleeping_call *call,
			    size_t index, void *into, size_t size)
{
	uint64_t address = call->raw.args[index];

	if (survey->tracer->serves_fuse)
		size = pages_before_fuse(&survey->tracer->mounts, call->tid,
					 untagged_address(address), size);
	return size ? memory_read(call->tid, address, into, size) : 0;
}

static void find_file_lock(struct machine_survey *survey, struct sleeping_call *call,
			   const struct file_lock *wanted)
{
	call->awaits = AWAITS_FILE_LOCK;
	if (call->file)
		locks_add_holders(&survey->fds, call->file, wanted, &call->holders);
}

static void find_for_flock(struct machine_survey *survey, struct sleeping_call *call)
{
	const struct file_lock wanted = {FILE_LOCK_FLOCK, call->raw.args[1] & LOCK_EX, 0, INT64_MAX,
					 call->pid};

	find_file_lock(survey, call, &wanted);
}

/* i386 packs struct flock, whose offsets have 32 bits unless the command is F_SETLKW64. */
static bool read_flock(struct machine_survey *survey, const struct sleeping_call *call,
		       struct flock *request)
{
	struct {
		int16_t type, whence;
		union {
			int32_t narrow[2];
			int64_t wide[2];
		} __attribute__((packed));
	} packed;

	if (call->raw.arch != ARCH_I386)
		return read_argument(survey, call, 2, request, sizeof(*request)) ==
		       sizeof(*request);

	bool is_narrow = (int)call->raw.args[1] == F_SETLKW;

	if (read_argument(survey, call, 2, &packed, sizeof(packed)) < sizeof(packed))
		return false;
	*request = (struct flock){.l_type = packed.type,
				  .l_whence = packed.whence,
				  .l_start = is_narrow ? packed.narrow[0] : packed.wide[0],
				  .l_len = is_narrow ? packed.narrow[1] : packed.wide[1]};
	return true;
}

static void find_for_fcntl(struct machine_survey *survey, struct sleeping_call *call)
{
	enum { I386_SETLKW64 = 14 };
	int command = (int)call->raw.args[1];
	struct flock request;
	int64_t origin = 0;
	uint32_t flags;

	if ((command != F_SETLKW && command != F_OFD_SETLKW && command != I386_SETLKW64) ||
	    !call->file || !read_flock(survey, call, &request))
		return;
	if (request.l_whence == SEEK_CUR &&
	    !proc_fd_info(call->tid, (int)call->raw.args[0], &origin, &flags))
		return;
	if (request.l_whence == SEEK_END)
		origin = (int64_t)call->file->size;

	/* Wide, since the program may have changed the request since the kernel checked it. */
	__int128 start = (__int128)origin + request.l_start;
	const struct file_lock wanted = {
		.kind = command == F_OFD_SETLKW ? FILE_LOCK_OFD : FILE_LOCK_POSIX,
		.exclusive = request.l_type == F_WRLCK,
		.first = (int64_t)(start + MIN(request.l_len, 0)),
		.last = request.l_len ? (int64_t)(start + MAX(request.l_len, 0) - 1) : INT64_MAX,
		.pid = call->pid,
	};

	find_file_lock(survey, call, &wanted);
}

/* The id that a task has in its own pid namespace, which is the one in its memory and calls. */
static pid_t inner_id(pid_t tid)
{
	AUTO_BUFFER struct buffer buffer = {0};
	const char *status = proc_read(&buffer, tid, "status");
	const char *ids = status ? proc_field(status, "NSpid") : NULL;
	const char *last = ids ? memrchr(ids, '\t', strcspn(ids, "\n")) : NULL;

	return last ? (pid_t)strtol(last, NULL, 10) : tid;
}

/* The thread of the calling process that the process itself knows as `id`; or 0. */
static pid_t sibling(const struct sleeping_call *call, uint32_t id)
{
	AUTO_FREE int *tids = NULL;
	struct proc_status status;

	if (!id || id > FUTEX_TID_MASK)
		return 0;
	if (inner_id(call->tid) == call->tid)
		return proc_status((pid_t)id, &status) && status.pid == call->pid ? (pid_t)id : 0;
	for (size_t i = family_threads(call->pid, &tids); i > 0; i--)
		if (inner_id(tids[i - 1]) == (pid_t)id)
			return tids[i - 1];
	return 0;
}

/*
 * The kernel does not know who holds a plain futex. A mutex of glibc's starts with the futex
 * word, which is 2 while threads wait, a count, and the owner's id. pthread_join() waits on a
 * word that holds the thread's id, and a priority-inheriting futex holds its owner's.
 */
static void find_for_futex(struct machine_survey *survey, struct sleeping_call *call)
{
	enum { CONTENDED = 2, LOCK_PI2 = 13 };
	struct {
		uint32_t word, count, owner;
	} mutex = {0};
	int operation = (int)call->raw.args[1] & FUTEX_CMD_MASK;
	bool is_private = call->raw.args[1] & FUTEX_PRIVATE_FLAG;
	uint32_t expected = (uint32_t)call->raw.args[2];
	enum awaited awaits = AWAITS_MUTEX;

	call->timed = call->raw.args[3];
	read_argument(survey, call, 0, &mutex, sizeof(mutex));
	if (operation == FUTEX_LOCK_PI || operation == LOCK_PI2) {
		call->holder_thread = sibling(call, mutex.word & FUTEX_TID_MASK);
	} else if (operation == FUTEX_WAIT && expected == CONTENDED && mutex.word == CONTENDED) {
		call->holder_thread = sibling(call, mutex.owner);
	} else if (!is_private && expected == mutex.word && expected > CONTENDED) {
		call->holder_thread = sibling(call, mutex.word);
		awaits = AWAITS_THREAD;
	}
	if (!call->holder_thread)
		return;
	call->awaits = awaits;
	pid_list_add(&call->holders, call->pid);
}

/* `id` is that of one child; any other number stands for them all. */
static void find_children(struct machine_survey *survey, struct sleeping_call *call, pid_t id)
{
	CLEANUP(pid_list_deinit) struct pid_list children = {0};

	call->awaits = AWAITS_CHILD;
	family_add_children(&survey->family, call->pid, &children);
	for (size_t i = 0; i < children.count; i++)
		if (id <= 0 || children.items[i] == id || inner_id(children.items[i]) == id)
			pid_list_add(&call->holders, children.items[i]);
}

static void find_for_wait4(struct machine_survey *survey, struct sleeping_call *call)
{
	find_children(survey, call, (pid_t)call->raw.args[0]);
}

static void find_for_waitid(struct machine_survey *survey, struct sleeping_call *call)
{
	find_children(survey, call, (int)call->raw.args[0] == P_PID ? (pid_t)call->raw.args[1] : 0);
}

/* The parent of a vfork sleeps until the child execs or exits. */
static void find_for_vfork(struct machine_survey *survey, struct sleeping_call *call)
{
	find_children(survey, call, 0);
}

static enum awaited find_peers(struct machine_survey *survey, struct sleeping_call *call, int fd,
			       const struct file *file, bool writes)
{
	if (file && file->kind == KIND_PIPE) {
		peers_of_pipe(&survey->fds, file, !writes, &call->holders);
		return writes ? AWAITS_READER : AWAITS_WRITER;
	}
	if (!file || file->kind != KIND_SOCKET)
		return AWAITS_UNKNOWN;
	peers_of_socket(&survey->fds, call->pid, fd, file, &call->holders);
	return AWAITS_PEER;
}

/* Of several fds, the first pipe or connected socket is named, with the peers of them all. */
static void add_polled(struct machine_survey *survey, struct sleeping_call *call, int fd,
		       bool writes)
{
	if (fd < 0 || ++call->polled > MAX_POLLED)
		return;

	struct file *file = file_behind(survey->tracer, call->pid, call->tid, fd);
	size_t known = call->holders.count;
	enum awaited awaits = find_peers(survey, call, fd, file, writes);
	bool is_connected = file && file->endpoint && strstr(file->endpoint->data, "->");

	/* A pipe by which an event loop wakes itself is no other side. */
	if (call->holders.count == known + 1 && call->holders.items[known] == call->pid) {
		call->holders.count--;
		awaits = AWAITS_UNKNOWN;
	}
	if (!call->file || (!known && (call->holders.count || (awaits && is_connected)))) {
		file_replace(&call->file, file_ref(file));
		call->awaits = awaits;
	}
	file_unref(file);
}

static void find_for_poll(struct machine_survey *survey, struct sleeping_call *call)
{
	struct pollfd fds[FD_SETSIZE];
	size_t size = MIN((uint32_t)call->raw.args[1], ARRAY_SIZE(fds)) * sizeof(*fds);
	size_t count = read_argument(survey, call, 0, fds, size) / sizeof(*fds);

	for (size_t i = 0; i < count; i++)
		add_polled(survey, call, fds[i].fd, !(fds[i].events & POLLIN));
}

static void find_for_select(struct machine_survey *survey, struct sleeping_call *call)
{
	enum { READ_SET = 1, WRITE_SET = 2 };
	size_t count = MIN((uint32_t)call->raw.args[0], FD_SETSIZE);

	for (size_t set = READ_SET; set <= WRITE_SET; set++) {
		uint8_t bits[FD_SETSIZE / CHAR_BIT] = {0};

		read_argument(survey, call, set, bits, howmany(count, CHAR_BIT));
		for (size_t fd = 0; fd < count; fd++)
			if (isset(bits, fd))
				add_polled(survey, call, (int)fd, set == WRITE_SET);
	}
}

/* fdinfo has a line "tfd: FD events: HEX ..." for each fd in the set. */
static void find_for_epoll(struct machine_survey *survey, struct sleeping_call *call)
{
	AUTO_FREE char *name = xasprintf("fdinfo/%d", (int)call->raw.args[0]);
	AUTO_BUFFER struct buffer info = {0};
	const char *rest = proc_read(&info, call->tid, name);

	file_replace(&call->file, NULL);
	while (rest && (rest = proc_field(rest, "tfd"))) {
		const char *events = strchr(rest, ':');

		add_polled(survey, call, (int)strtol(rest, NULL, 10),
			   events && !(strtoul(events + 1, NULL, 16) & POLLIN));
	}
}

static void find_for_path(struct machine_survey *survey, struct sleeping_call *call, size_t index)
{
	char path[PATH_MAX] = "";

	read_argument(survey, call, index, path, sizeof(path) - 1);
	if (!*path)
		return;
	call->file = file_new();
	call->file->path = text_from(path);
}

/*
 * The open of a FIFO waits until its other end is opened, so nobody is there yet. The wait
 * channel tells it from other opens, where a stat of the path might block as well.
 */
static void find_for_open(struct sleeping_call *call, uint64_t flags)
{
	AUTO_BUFFER struct buffer contents = {0};
	const char *channel = proc_read(&contents, call->tid, "wchan");

	if (channel && (strstr(channel, "wait_for_partner") || strstr(channel, "fifo_open")))
		call->awaits = (flags & O_ACCMODE) == O_RDONLY ? AWAITS_WRITER : AWAITS_READER;
}

static bool is_fd_end(const struct call_arg *arg)
{
	return arg->kind == ARG_FD && arg->role != ROLE_NONE;
}

/* By the call's row: its file, and for a transfer the other end of that. */
static void find_by_row(struct machine_survey *survey, struct sleeping_call *call,
			const struct call *row)
{
	for (size_t i = 0; i < row->arg_count && !call->awaits; i++) {
		const struct call_arg *arg = &row->args[i];
		int fd = (int)call->raw.args[i];

		if (arg->kind == ARG_PATH && !call->file)
			find_for_path(survey, call, i);
		if (arg->kind == ARG_PATH && (row->id == CALL_open || row->id == CALL_openat))
			find_for_open(call, call->raw.args[i + 1]);
		if (!is_fd_end(arg))
			continue;
		file_replace(&call->file, file_behind(survey->tracer, call->pid, call->tid, fd));
		if (row->op == OP_READ || row->op == OP_WRITE || row->op == OP_COPY ||
		    row->op == OP_NET)
			call->awaits = find_peers(survey, call, fd, call->file,
						  row->op == OP_WRITE || arg->role == ROLE_TARGET);
	}
}

/* By name, since futex and the waits for a child have no row in the table of calls. */
static const struct {
	const char *name;
	void (*find)(struct machine_survey *survey, struct sleeping_call *call);
} finders[] = {
	{"flock", find_for_flock},	  {"fcntl", find_for_fcntl},
	{"fcntl64", find_for_fcntl},	  {"futex", find_for_futex},
	{"futex_time64", find_for_futex}, {"wait4", find_for_wait4},
	{"waitpid", find_for_wait4},	  {"waitid", find_for_waitid},
	{"vfork", find_for_vfork},	  {"clone", find_for_vfork},
	{"clone3", find_for_vfork},	  {"poll", find_for_poll},
	{"ppoll", find_for_poll},	  {"select", find_for_select},
	{"_newselect", find_for_select},  {"pselect6", find_for_select},
	{"epoll_wait", find_for_epoll},	  {"epoll_pwait", find_for_epoll},
	{"epoll_pwait2", find_for_epoll},
};

void other_side_find(struct machine_survey *survey, struct sleeping_call *call)
{
	const struct call *row = call_by_name(call->name);

	if (row)
		find_by_row(survey, call, row);
	for (size_t i = 0; i < ARRAY_SIZE(finders); i++)
		if (strcmp(finders[i].name, call->name) == 0)
			finders[i].find(survey, call);
}
