#include "capture/recorder/resident/new_fds.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/kernel.h"
#include "capture/recorder/resident/names.h"
#include "tracee/statx_mask.h"

/* Some milliseconds: how long another process's change to a direct way may go unnoticed. */
enum { DIRECT_CYCLES = 1 << 24 };
/* Longer than a tick of the clock for file times, within which a change may leave the ctime. */
enum { TICK_CYCLES = 1 << 26 };

/* Whether the file that an open gave cannot be other than the last component of its name. */
static bool takes_name_literally(uint64_t flags)
{
	return !(flags & O_TMPFILE & ~O_DIRECTORY) &&
	       (flags & O_NOFOLLOW || (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL));
}

/* Whether the way from the open's directory to the last component is known to hold no link. */
static bool is_direct(const struct lane *lane, const char *name, uint64_t cycles)
{
	const struct direct_way *way = &lane->direct;
	uint64_t size = directory_size(name);

	return !size ||
	       (size == way->size && name[size] && name[size] != '.' &&
		way->name_epoch == REGION->name_epoch && cycles - way->cycles < DIRECT_CYCLES &&
		size <= sizeof(way->name) && same_bytes(name, way->name, size));
}

/* Whether the name is that path, but for needless slashes and "." among its directories. */
static bool spells_path(const char *name, const char *path, uint64_t size)
{
	for (uint64_t i = 0; i < size; i++) {
		if (*name++ != path[i])
			return false;
		while (path[i] == '/' && (name[0] == '/' || (name[0] == '.' && name[1] == '/')))
			name++;
	}
	return !*name;
}

static void note_direct(struct lane *lane, const char *name, uint64_t epoch, uint64_t cycles)
{
	struct direct_way *way = &lane->direct;
	uint64_t size = directory_size(name);

	if (size > sizeof(way->name))
		return;
	way->size = 0;
	copy_bytes(way->name, name, size);
	way->name_epoch = epoch;
	way->cycles = cycles;
	way->size = size;
}

static bool put_link(struct record_writer *writer, long fd)
{
	static const char directory[] = "/proc/thread-self/fd/";
	char path[sizeof(directory) + 12];
	char *start = path + sizeof(path);

	*--start = '\0';
	do
		*--start = (char)('0' + fd % 10);
	while (fd /= 10);
	for (size_t i = sizeof(directory) - 1; i--;)
		*--start = directory[i];

	long size = own_call(AT_FDCWD, (long)start, (long)chunk_data(writer), PATH_MAX, 0,
			     SYS_readlinkat);

	if (size <= 0 || size >= PATH_MAX)
		return false;
	end_chunk(writer, CHUNK_LINK, (uint64_t)size);
	return true;
}

/* Whether the name's last component is that file, and so no symbolic link to it. */
static bool names_itself(struct record_writer *writer, long dirfd, const char *name,
			 const struct statx *opened)
{
	struct statx *named = (struct statx *)chunk_data(writer);

	return opened->stx_nlink &&
	       own_call(dirfd, (long)name, NAME_FLAGS, STATX_INO | STATX_MNT_ID, (long)named,
			SYS_statx) == 0 &&
	       named->stx_ino == opened->stx_ino && named->stx_mnt_id == opened->stx_mnt_id &&
	       named->stx_dev_major == opened->stx_dev_major &&
	       named->stx_dev_minor == opened->stx_dev_minor;
}

static uint64_t device_of(const struct statx *status)
{
	return (uint64_t)status->stx_dev_major << 32 | status->stx_dev_minor;
}

static uint64_t changed_at(const struct statx *status)
{
	return (uint64_t)status->stx_ctime.tv_sec << 30 | status->stx_ctime.tv_nsec;
}

/* NULL unless the file has only one path, and the name means the same in any directory. */
static struct recent_open *place_for(struct lane *lane, const char *name,
				     const struct statx *opened)
{
	struct recent_open *recent = &lane->recent_opens[opened->stx_ino % RECENT_OPENS];

	return name[0] == '/' && opened->stx_nlink == 1 && opened->stx_mask & STATX_CTIME &&
			       string_size(name) <= sizeof(recent->name)
		       ? recent
		       : NULL;
}

static bool is_unchanged(const struct recent_open *recent, const struct statx *opened)
{
	return recent->inode == opened->stx_ino && recent->device == device_of(opened) &&
	       recent->mount == opened->stx_mnt_id && recent->changed_at == changed_at(opened);
}

/*
 * If the same name leads to the same unchanged inode, then it is still the path, unless a
 * symbolic link has taken the place of a directory. So it is trusted as long as a direct way is.
 */
static bool is_recent(const struct recent_open *recent, const char *name,
		      const struct statx *opened, uint64_t name_changes, uint64_t cycles)
{
	return is_unchanged(recent, opened) && recent->name_changes == name_changes &&
	       cycles - recent->cycles < DIRECT_CYCLES &&
	       recent->cycles > recent->unchanged_since + TICK_CYCLES &&
	       same_bytes(name, recent->name, string_size(name));
}

/* A signal may take the thread out of here at any point, so `cycles` goes first and comes last. */
static void note_recent(struct recent_open *recent, const char *name, const struct statx *opened,
			uint64_t name_changes, uint64_t cycles)
{
	recent->cycles = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!is_unchanged(recent, opened))
		recent->unchanged_since = read_cycles_unfenced();
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	recent->inode = opened->stx_ino;
	recent->device = device_of(opened);
	recent->mount = opened->stx_mnt_id;
	recent->changed_at = changed_at(opened);
	recent->name_changes = name_changes;
	copy_bytes(recent->name, name, string_size(name));
	__atomic_store_n(&recent->cycles, cycles, __ATOMIC_RELEASE);
}

/* Reading the link takes longer than most opens, so it is left out where the name tells it. */
static bool put_path(struct record_writer *writer, const struct call_plan *plan, uint64_t flags,
		     const struct statx *opened)
{
	struct lane *lane = writer->lane;
	const char *name = (const char *)lane->args[plan->path];
	const struct chunk *link = (const struct chunk *)writer->next;
	struct recent_open *recent = place_for(lane, name, opened);
	uint64_t epoch = REGION->name_epoch;
	uint64_t name_changes = epoch + REGION->removals;
	bool direct = is_direct(lane, name, writer->cycles);
	uint64_t seen_at = lane->direct.cycles;

	if ((direct && takes_name_literally(flags)) ||
	    (recent && is_recent(recent, name, opened, name_changes, writer->cycles)))
		return true;
	if (!direct || !names_itself(writer, dirfd_of(lane, plan), name, opened)) {
		if (!put_link(writer, lane->result))
			return false;
		if (!spells_path(name, (const char *)(link + 1), link->size))
			return true;
		seen_at = writer->cycles;
		note_direct(lane, name, epoch, seen_at);
	}
	if (recent)
		note_recent(recent, name, opened, name_changes, seen_at);
	return true;
}

static bool has_plain_offsets(const struct statx *status)
{
	for (size_t i = 0; !status->stx_dev_major && i < PLAIN_DEVICES; i++)
		if (REGION->plain_devices[i] == status->stx_dev_minor)
			return true;
	return status->stx_dev_major;
}

static enum fd_state state_of_opened(const struct statx *status, uint64_t flags)
{
	/* The live view may have to give it up before its first use. */
	if (S_ISCHR(status->stx_mode) && is_terminal_major(status->stx_rdev_major))
		return FD_UNKNOWN;
	if (!S_ISREG(status->stx_mode) && !S_ISBLK(status->stx_mode))
		return FD_PLAIN;
	if (!has_plain_offsets(status))
		return FD_POSITION;
	return flags & O_APPEND ? FD_APPENDS : FD_FOLLOWED;
}

/* NULL on failure. */
static const struct statx *put_fields(struct record_writer *writer, long fd, uint64_t chunk,
				      unsigned mask)
{
	const struct statx *status = (const struct statx *)chunk_data(writer);

	if (own_call(fd, (long)"", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, mask, (long)status,
		     SYS_statx) < 0)
		return NULL;
	end_chunk(writer, chunk, sizeof(*status));
	return status;
}

static const struct statx *put_status(struct record_writer *writer, long fd, uint64_t chunk)
{
	return put_fields(writer, fd, chunk, FD_FACTS_MASK);
}

static struct fd_entry named_entry(const struct record_writer *writer, enum fd_state state)
{
	return (struct fd_entry){
		.state = state,
		.has_name = true,
		.name_expires = coarse_time(writer->cycles) + REGION->name_lifetime,
	};
}

static bool put_opened(struct record_writer *writer, const struct call_plan *plan)
{
	const struct lane *lane = writer->lane;
	uint64_t flags = plan->flags & PLAN_CREATS ? O_CREAT : lane->args[plan->path + 1];
	/* From Linux 6.13, asking for the ctime makes the file's next write update its inode. */
	bool only_reads = (flags & (O_ACCMODE | O_CREAT)) == O_RDONLY;
	const struct statx *status = put_fields(writer, lane->result, CHUNK_STATX,
						FD_FACTS_MASK | (only_reads ? STATX_CTIME : 0));

	if (!status || !put_path(writer, plan, flags, status))
		return false;

	struct fd_entry entry = named_entry(writer, state_of_opened(status, flags));

	entry.reads_data = S_ISREG(status->stx_mode) && has_plain_offsets(status);
	set_entry((uint64_t)lane->result, entry);
	return true;
}

/* The link of a socket or a pipe follows from its inode. One with a path is left to a stop. */
static bool put_made(struct record_writer *writer, long fd, uint64_t chunk)
{
	const struct statx *status = put_status(writer, fd, chunk);
	const uint8_t *link = chunk_data(writer);

	if (!status || (!S_ISSOCK(status->stx_mode) && !S_ISFIFO(status->stx_mode) &&
			(!put_link(writer, fd) || link[0] == '/')))
		return false;
	set_entry((uint64_t)fd,
		  (struct fd_entry){.state = FD_PLAIN, .reads_data = S_ISSOCK(status->stx_mode)});
	return true;
}

bool put_open_file(struct record_writer *writer, int fd)
{
	const struct chunk *link = (const struct chunk *)writer->next;
	const char *path = (const char *)(link + 1);
	const struct statx *status =
		put_link(writer, fd) && path[0] == '/' ? put_status(writer, fd, CHUNK_STATX) : NULL;

	/* If the file has a name, only a look now can tell whether " (deleted)" is part of it. */
	if (!status || (status->stx_nlink && path[link->size - 1] == ')'))
		return false;

	long flags = own_call(fd, F_GETFL, 0, 0, 0, SYS_fcntl);

	*(struct fd_look *)chunk_data(writer) =
		(struct fd_look){writer->cycles, fd, (uint32_t)flags};
	end_chunk(writer, CHUNK_LOOK, sizeof(struct fd_look));
	return flags >= 0;
}

bool put_description(struct record_writer *writer, const struct call_plan *plan)
{
	if (own_call(PR_GET_NAME, (long)chunk_data(writer), 0, 0, 0, SYS_prctl) < 0)
		return false;
	end_chunk(writer, CHUNK_THREAD_NAME, THREAD_NAME_SIZE);

	int fd = plan->steps->kind == STEP_FD ? (int)writer->lane->args[plan->steps->arg] : -1;

	return fd < 0 || put_open_file(writer, fd);
}

static bool is_inet(const struct sockaddr_in6 *address)
{
	return address->sin6_family == AF_INET || address->sin6_family == AF_INET6;
}

/* The peer of a Unix socket is known only to sock_diag, which takes an fd to ask. */
bool put_addresses(struct record_writer *writer, long fd, bool has_peer)
{
	struct socket_facts *facts = (struct socket_facts *)chunk_data(writer);
	socklen_t size = sizeof(facts->own);

	for (size_t at = 0; at < sizeof(*facts); at += sizeof(loose_word))
		*(volatile loose_word *)((char *)facts + at) = 0;
	if (own_call(fd, (long)"system.sockprotoname", (long)facts->protocol,
		     sizeof(facts->protocol) - 1, 0, SYS_fgetxattr) < 0)
		return false;
	if (own_call(fd, (long)&facts->own, (long)&size, 0, 0, SYS_getsockname) < 0 ||
	    !is_inet(&facts->own))
		facts->own.sin6_family = AF_UNSPEC;
	/* Unlike getpeername, this answers while a connect is in progress. */
	if (has_peer && (!is_inet(&facts->own) || !facts->own.sin6_port ||
			 own_call(fd, SOL_SOCKET, SO_PEERNAME, (long)&facts->peer, (long)&size,
				  SYS_getsockopt) < 0))
		return false;
	end_chunk(writer, CHUNK_SOCKET, sizeof(*facts));
	return true;
}

static bool put_directory(struct record_writer *writer)
{
	if (!put_status(writer, AT_FDCWD, CHUNK_STATX))
		return false;

	long size = own_call((long)chunk_data(writer), PATH_MAX, 0, 0, 0, SYS_getcwd);

	if (size <= 1 || chunk_data(writer)[0] != '/')
		return false;
	end_chunk(writer, CHUNK_LINK, (uint64_t)size - 1);
	REGION->cwd = named_entry(writer, FD_PLAIN);
	return true;
}

/* Each fd has its own count of movers, so with two of them an overlap would go unnoticed. */
static void copy_entry(uint64_t from, uint64_t to)
{
	struct fd_entry *entry = entry_of(from);

	if (!entry)
		return;
	if (entry->state != FD_PLAIN)
		fd_entry_raise(entry, FD_POSITION);
	if ((int)from == STDERR_FILENO || (int)to == STDERR_FILENO)
		entry->is_error_stream = true;
	set_entry(to, *entry);
}

bool put_new_fds(struct record_writer *writer, const struct call_plan *plan)
{
	const struct lane *lane = writer->lane;

	if (plan->flags & PLAN_OPENS)
		return put_opened(writer, plan);
	if (plan->flags & PLAN_MAKES_FD)
		return (!(plan->flags & PLAN_NEEDS_ADDRESSES) ||
			put_addresses(writer, lane->result, lane->number != SYS_socket)) &&
		       put_made(writer, lane->result, CHUNK_STATX);
	if (plan->flags & PLAN_MAKES_PAIR) {
		const int *pair = (const int *)lane->args[plan->path];

		return put_made(writer, pair[0], CHUNK_STATX) &&
		       put_made(writer, pair[1], CHUNK_SECOND_STATX);
	}
	if (plan->flags & PLAN_DUPS)
		copy_entry(lane->args[0], (uint64_t)lane->result);
	return !(plan->flags & PLAN_CHANGES_DIRECTORY) || put_directory(writer);
}
