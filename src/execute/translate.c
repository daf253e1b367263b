#include "execute/translate.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The same on every supported architecture. */
enum { IOCTL_FICLONE = 0x40049409, I386_GETLK64 = 12 };

enum { MAX_LISTING = 1 << 24, LARGEST_DIRENT = 512 };

/* Not a step: it marks the calls that are skipped as unsafe. */
enum { ACT_UNSAFE = UINT8_MAX };

static const uint8_t steps_by_action[] = {
#define ACTION(name, properties, effect, reexecution) [DOES_##name] = ACT_##reexecution,
#include "syscalls/actions.def"
#undef ACTION
};

uint32_t safe_open_flags(uint32_t recorded)
{
	uint32_t flags = open_flags_to_arch(ARCH_NATIVE, recorded);

	/* openat2() refuses what open() ignores. */
	if (flags & O_PATH)
		return flags & (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return flags & (O_ACCMODE | O_APPEND | O_CLOEXEC | O_CREAT | O_DIRECT | O_EXCL | O_NOATIME |
			O_NOCTTY | O_NOFOLLOW | O_NONBLOCK | O_SYNC | O_TMPFILE | O_TRUNC);
}

enum skip skip_for_zone(enum zone zone)
{
	static const enum skip skips[] = {
		[ZONE_TREE] = SKIP_NONE,       [ZONE_SOCKETS] = SKIP_SOCKETS,
		[ZONE_PIPES] = SKIP_PIPES,     [ZONE_TERMINALS] = SKIP_TERMINALS,
		[ZONE_DEVICES] = SKIP_DEVICES, [ZONE_PROC] = SKIP_PROC,
		[ZONE_ANONYMOUS] = SKIP_NO_IO, [ZONE_UNKNOWN] = SKIP_UNKNOWN,
	};

	return skips[zone];
}

enum skip skip_for_file(const struct file *file)
{
	return skip_for_zone(file_zone(file));
}

static uint64_t value_of(const struct call_event *call, const char *name)
{
	return arg_named(call, name)->value;
}

static int64_t size_of(const struct call_event *call, const char *name)
{
	return MAX((int64_t)value_of(call, name), 0);
}

static uint32_t open_mode(const struct call_event *call)
{
	if (call_arg_index(call->row, "mode") >= 0)
		return value_of(call, "mode");
	return call->result ? call->result->mode : 0;
}

static enum skip translate_open(struct step_draft *draft, const struct call_event *call)
{
	struct replay_step *step = &draft->step;

	step->flags = safe_open_flags(call_open_flags(call));
	if (step->flags & O_CREAT || (step->flags & O_TMPFILE) == O_TMPFILE)
		step->mode = (open_mode(call) & ACCESSPERMS) | S_IRUSR | S_IWUSR;
	draft->follow = !(step->flags & O_NOFOLLOW) && (~step->flags & (O_CREAT | O_EXCL));
	return call->error || !call->result ? SKIP_NONE : skip_for_file(call->result);
}

/* A copy to or from a pipe or socket keeps the half that touches a file. */
static enum skip choose_copy(struct replay_step *step, const struct call_event *call)
{
	enum skip source = skip_for_file(call->source.file);
	enum skip target = skip_for_file(call->target.file);

	if (source || target)
		step->action = source ? ACT_WRITE : ACT_READ;
	return source && target ? source : SKIP_NONE;
}

static enum skip translate_transfer(struct step_draft *draft, const struct call_event *call)
{
	struct replay_step *step = &draft->step;
	bool copies = step->action == ACT_COPY;
	enum skip skip = copies ? choose_copy(step, call) : SKIP_NONE;
	bool turned = copies && step->action == ACT_WRITE;
	int64_t moved = MIN(MAX(call->bytes, 0), MAX_TRANSFER);
	int64_t source_offset = call_given_offset(call, turned ? ROLE_TARGET : ROLE_SOURCE);
	int64_t target_offset =
		step->action == ACT_COPY ? call_given_offset(call, ROLE_TARGET) : -1;

	/* Only a read that met the end of the file will be short again. Others ask for what moved.
	 */
	if (moved && (copies || step->action == ACT_WRITE || call->flags & CALL_INJECTED))
		step->size = moved;
	else
		step->size = MIN(MAX(call_requested(call), moved), MAX_TRANSFER);
	/* No disk space is reserved for a write that wrote nothing, so it must write nothing now.
	 */
	if (!moved && (step->action == ACT_WRITE || (copies && step->action == ACT_READ)))
		step->size = 0;
	if (!call->error)
		step->expected = moved;
	step->offset = source_offset;
	step->target_offset = target_offset;
	step->traits |= (source_offset >= 0 ? STEP_SOURCE_AT : 0) |
			(target_offset >= 0 ? STEP_TARGET_AT : 0);
	if (step->traits & STEP_VECTOR)
		step->flags = value_of(call, "flags") & (RWF_DSYNC | RWF_SYNC | RWF_APPEND);
	draft->source_position = turned ? call->target.offset : call->source.offset;
	draft->target_position = call->target.offset;
	return skip;
}

static enum skip translate_seek(struct step_draft *draft, const struct call_event *call)
{
	struct replay_step *step = &draft->step;

	step->offset = (int64_t)value_of(call, "offset");
	step->flags = value_of(call, "whence");
	draft->source_position = call->row->result == RET_OFFSET ? call->ret : call->source.offset;
	if (call->error || step->flags <= SEEK_END)
		return SKIP_NONE;
	/* The files that are built have no holes to find. */
	step->offset = draft->source_position;
	step->flags = SEEK_SET;
	return step->offset < 0 ? SKIP_UNKNOWN : SKIP_NONE;
}

/* The run is one process, whose order is already settled, so no lock is waited for. */
static enum skip translate_fcntl(struct replay_step *step, const struct call_event *call)
{
	uint64_t command = value_of(call, "cmd");
	struct lock_facts lock;

	if (command == F_SETFL) {
		step->action = ACT_SET_FLAGS;
		step->flags =
			safe_open_flags(open_flags_from_arch(call->arch, value_of(call, "arg")));
		return SKIP_NONE;
	}
	if (call->op != OP_LOCK || !call_lock_facts(call, &lock))
		return SKIP_NO_IO;

	bool asks = command == F_GETLK || command == I386_GETLK64 || command == F_OFD_GETLK;

	if (command >= F_OFD_GETLK)
		step->flags = asks ? F_OFD_GETLK : F_OFD_SETLK;
	else
		step->flags = asks ? F_GETLK : F_SETLK;
	step->lock.type = asks && lock.type == F_UNLCK ? F_WRLCK : lock.type;
	step->lock.whence = lock.whence;
	step->offset = lock.start;
	step->size = lock.length;
	return SKIP_NONE;
}

static enum skip translate_xattr(struct replay_step *step, const struct call_event *call)
{
	struct bytes name = arg_named(call, "name")->in;

	if (!name.data)
		return SKIP_UNKNOWN;
	if (step->action == ACT_SET_XATTR) {
		step->size = MIN(size_of(call, "size"), XATTR_SIZE_MAX);
		step->flags = value_of(call, "flags") & (XATTR_CREATE | XATTR_REPLACE);
	}
	/* The other name spaces grant rights. */
	return name.size > 5 && memcmp(name.data, "user.", 5) == 0 ? SKIP_NONE : SKIP_UNSAFE;
}

static void translate_range(struct replay_step *step, const struct call_event *call,
			    const char *size, const char *flags)
{
	step->offset = size_of(call, "offset");
	step->size = size_of(call, size);
	step->flags = value_of(call, flags);
}

static enum skip translate_arguments(struct step_draft *draft, const struct call_event *call)
{
	struct replay_step *step = &draft->step;

	switch (step->action) {
	case ACT_OPEN:
		return translate_open(draft, call);
	case ACT_READ:
	case ACT_WRITE:
	case ACT_COPY:
		return translate_transfer(draft, call);
	case ACT_SEEK:
		return translate_seek(draft, call);
	case ACT_LOCK:
		return translate_fcntl(step, call);
	case ACT_GET_XATTR:
	case ACT_SET_XATTR:
	case ACT_REMOVE_XATTR:
		return translate_xattr(step, call);
	case ACT_CLONE:
		return (uint32_t)value_of(call, "request") == IOCTL_FICLONE ? SKIP_NONE
									    : SKIP_NO_IO;
	case ACT_SYNC_RANGE:
		translate_range(step, call, "nbytes", "flags");
		break;
	case ACT_ALLOCATE:
		translate_range(step, call, "len", "mode");
		break;
	case ACT_ADVISE:
		translate_range(step, call, "len", "advice");
		break;
	case ACT_READAHEAD:
		translate_range(step, call, "count", "");
		break;
	case ACT_MAP:
		translate_range(step, call, "length", "flags");
		step->flags = (step->flags & MAP_POPULATE) |
			      (step->flags & MAP_SHARED ? MAP_SHARED : MAP_PRIVATE);
		step->mode = value_of(call, "prot") & (PROT_READ | PROT_WRITE);
		break;
	case ACT_TRUNCATE:
		step->size = size_of(call, "length");
		break;
	case ACT_FLOCK:
		step->flags =
			(value_of(call, "operation") & (LOCK_SH | LOCK_EX | LOCK_UN)) | LOCK_NB;
		break;
	case ACT_LIST:
		step->size = MIN(MAX(size_of(call, "count"), LARGEST_DIRENT), MAX_LISTING);
		break;
	case ACT_ACCESS:
		step->mode = value_of(call, "mode") & (R_OK | W_OK | X_OK);
		break;
	case ACT_MKDIR:
		step->mode = (value_of(call, "mode") & (ACCESSPERMS | S_ISVTX)) | S_IRWXU;
		break;
	case ACT_MKNOD:
	case ACT_CHMOD:
		step->mode = (value_of(call, "mode") & ACCESSPERMS) | S_IRUSR | S_IWUSR;
		break;
	case ACT_RENAME:
		step->flags = value_of(call, "flags") & (RENAME_NOREPLACE | RENAME_EXCHANGE);
		break;
	case ACT_UNLINK:
		step->flags = call->row->action == DOES_RMDIR
				      ? AT_REMOVEDIR
				      : value_of(call, "flags") & AT_REMOVEDIR;
		break;
	default:
		break;
	}
	return SKIP_NONE;
}

/* Other failures come from the traced machine: its permissions, limits, disks and signals. */
static enum skip skip_for_error(const struct replay_step *step, int error)
{
	if (step->action == ACT_LOCK || step->action == ACT_FLOCK)
		return error == EAGAIN || error == EACCES ? SKIP_CONTENDED : SKIP_FAILED;
	switch (error) {
	case ENOENT:
	case EEXIST:
	case ENOTDIR:
	case EISDIR:
	case ENOTEMPTY:
	case ELOOP:
	case ENODATA:
	case EBADF:
	case EINVAL:
	case ENXIO:
		return SKIP_NONE;
	default:
		return SKIP_FAILED;
	}
}

static void translate_async(struct replay_step *step, const struct call_event *call)
{
	if (step->action == ACT_FSYNC || step->action == ACT_FDATASYNC ||
	    (step->action != ACT_COPY && step->traits & STEP_SOURCE_AT)) {
		step->traits |= call->async == ASYNC_AIO ? STEP_AIO : STEP_IO_URING;
		step->depth = MIN(MAX(call->depth, 1U), (uint32_t)MAX_QUEUE_DEPTH);
	}
}

enum skip translate_call(struct step_draft *draft)
{
	const struct call_event *call = &draft->event->call;
	const struct call *row = call->row;
	unsigned action =
		row->properties & PROPERTY_NOT_REEXECUTED ? ACT_NONE : steps_by_action[row->action];
	const struct file *file = call->source.file;
	struct replay_step *step = &draft->step;

	if (action == ACT_UNSAFE)
		return SKIP_UNSAFE;
	if (file && file->opening && action != ACT_COPY && !(call->row->classes & CLASS_FILE) &&
	    skip_for_file(file))
		return skip_for_file(file);
	if (!action)
		return call->row->classes & CLASS_NETWORK ? SKIP_SOCKETS : SKIP_NO_IO;
	if (!(call->flags & CALL_RETURNED))
		return SKIP_UNKNOWN;
	step->call = call->row->id;
	step->action = action;
	step->traits = row->args[1].kind == ARG_IOVEC ? STEP_VECTOR : 0;
	draft->follow = call_follows_link(call, ROLE_SOURCE);

	enum skip skip = translate_arguments(draft, call);

	if (skip)
		return skip;
	if (!call->error) {
		if (call->async)
			translate_async(step, call);
		return SKIP_NONE;
	}
	skip = call->flags & CALL_INJECTED ? SKIP_FAILED : skip_for_error(step, call->error);
	step->expected = skip ? 0 : -call->error;
	return skip;
}
