/* What a call's arguments say, whatever its architecture and whichever call of a family it is. */
#pragma once

#include "event/event.h"

/* The bytes that a read, write or copy asked for, iovecs summed; or NONE. */
int64_t call_requested(const struct call_event *call);

/*
 * The offset that the call itself gives for its source or target: a value, or
 * one behind a pointer. NONE where it uses and moves the file's own offset.
 */
int64_t call_given_offset(const struct call_event *call, enum arg_role role);

/* The bytes that a returned call moved, a recvmmsg's messages summed; or NONE. */
int64_t call_bytes_moved(const struct call_event *call);

/* What this use of the row does: fcntl(F_SETLK) is OP_LOCK. */
enum op call_op(const struct call_event *call);

/* What this use of the row returns: fcntl(F_DUPFD) and bpf(BPF_MAP_CREATE) give RET_FD. */
enum result_kind call_result_kind(const struct call_event *call);

/* What the command in its arguments makes of the call (see constants.h); NULL if it has none. */
const struct variant *call_variant(const struct call_event *call);

/* The row's argument, or for an ARG_VARIANT what it is in this use of the call. */
const struct call_arg *call_arg_at(const struct call_event *call, size_t index);

/*
 * Whether the call follows a symbolic link at the end of its source or target path.
 * True for every open: see call_open_flags() for O_NOFOLLOW.
 */
bool call_follows_link(const struct call_event *call, enum arg_role role);

/* The O_* flags of open, openat, openat2, creat ..., with x86_64's values; else 0. */
uint32_t call_open_flags(const struct call_event *call);
/* Converts O_* flags from an architecture's values to x86_64's, and back. */
uint32_t open_flags_from_arch(enum arch arch, uint32_t flags);
uint32_t open_flags_to_arch(enum arch arch, uint32_t flags);

/* The result of any call of the stat family. */
struct stat_facts {
	uint64_t device, inode, rdev, size;
	uint32_t mode;
};

bool call_stat_facts(const struct call_event *call, struct stat_facts *facts);

/* One entry that a getdents call returned. `name` is not NUL-terminated. */
struct dir_entry {
	const char *name;
	size_t name_size;
	uint8_t type; /* DT_* */
};

/* Iterates; start with *position at 0. */
bool call_next_dir_entry(const struct call_event *call, size_t *position, struct dir_entry *entry);

/* The request of fcntl's locking commands, in any of its layouts. */
struct lock_facts {
	int type, whence;
	int64_t start, length;
};

bool call_lock_facts(const struct call_event *call, struct lock_facts *facts);

/*
 * Visits each fd inside the fetched bytes. `is_new` is true for those that the
 * call made (pipe, socketpair, received SCM_RIGHTS), false for those that it
 * only mentions (sent SCM_RIGHTS, pollfds, fd sets). With `at_exit` it looks at
 * the `out` bytes, else at the `in` bytes.
 */
void call_visit_inner_fds(const struct call_event *call, bool at_exit,
			  void (*visit)(void *context, int fd, bool is_new), void *context);
