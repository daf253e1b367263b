/* The call table of syscalls/, as C data: what each call is, and how to read its arguments. */
#pragma once

#include "event/arch.h"

enum { CALL_MAX_ARGS = 6 };

/* The `op` of the outputs. Traces store these values: only append. */
enum op {
	OP_OTHER,
	OP_OPEN,
	OP_CLOSE,
	OP_READ,
	OP_WRITE,
	OP_COPY,
	OP_SEEK,
	OP_SYNC,
	OP_META,
	OP_LOCK,
	OP_MAP,
	OP_NET,
	OP_WAIT,
	OP_COUNT,
};

enum call_class {
	CLASS_FILE = 1 << 0,
	CLASS_DESC = 1 << 1,
	CLASS_NETWORK = 1 << 2,
	CLASS_STAT = 1 << 3, /* the whole family: strace's %%stat */
	CLASS_PROCESS = 1 << 4,
	CLASS_READ = 1 << 5,
	CLASS_WRITE = 1 << 6,
	CLASS_OPEN = 1 << 7,
	CLASS_CLOSE = 1 << 8,
	CLASS_SYNC = 1 << 9,
	CLASS_META = 1 << 10,
	CLASS_LOCK = 1 << 11,
	CLASS_MAP = 1 << 12,
	CLASS_ASYNC = 1 << 13,
	CLASS_WAIT = 1 << 14,
	/* Not I/O (clone, kill, prctl ...): reported only when named, or through %process. */
	CLASS_CONTROL = 1 << 15,
	/* The parts of CLASS_STAT that strace calls %lstat and %fstat. */
	CLASS_LSTAT = 1 << 16,
	CLASS_FSTAT = 1 << 17,
};

enum result_kind {
	RET_INT,
	RET_BYTES,  /* bytes moved */
	RET_FD,	    /* a new fd */
	RET_OFFSET, /* the new file offset */
	RET_ADDRESS,
	RET_NONE, /* does not return */
};

/*
 * How an argument is fetched and shown. Code is written per kind, never per call.
 *
 * The `in` and `out` bytes are the same for every architecture. In their
 * descriptions a number is a varint, zigzagged if its field is signed, and
 *   blob    is the number N+1 and N bytes; or 0 and the address that was unreadable;
 *   vector  is a count, then for each iovec its length and a blob of its first bytes;
 *   message is msg_namelen, a blob of the name, msg_iovlen, a vector, msg_controllen,
 *           a count of cmsgs, for each its cmsg_len, level, type and a blob, then msg_flags.
 */
enum arg_kind {
	/* Only a `value`. */
	ARG_INT,
	ARG_UINT,
	ARG_HEX,
	ARG_ADDRESS,
	ARG_OFFSET,
	ARG_FD,
	ARG_DIRFD,
	ARG_NAMED,	 /* a constant or flags of the set `detail` */
	ARG_MODE,	 /* permissions */
	ARG_CREATE_MODE, /* the same, used only if the flags before it create a file */
	ARG_FILE_MODE,	 /* a file type and permissions */
	ARG_DEVICE,	 /* after an ARG_FILE_MODE, used only if that names a device */
	ARG_SIGNAL,
	ARG_UNUSED,  /* this use of the call ignores it */
	ARG_VARIANT, /* another argument decides its kind: see call_arg_at() */

	ARG_PATH,	 /* in: the whole path, without its NUL */
	ARG_STRING,	 /* in: the same, for a string that is not looked up */
	ARG_STRING_OUT,	 /* out: the whole string that the call returned, without a NUL */
	ARG_STRING_LIST, /* in: a count, then for each string 1 if it is cut, else 0, and a blob */
	ARG_ENVIRONMENT, /* in: its address and a count; the strings may be secret */
	ARG_BUFFER,	 /* in or out: its first bytes, as many as -s allows */
	ARG_IOVEC,	 /* in: a vector, without bytes if the call fills it; out: a vector */
	ARG_STRUCT,	 /* in, out: a number for each field of the layout `detail` */
	ARG_ARRAY,	 /* in, out: such structs, one after another */
	ARG_DIRENTS,	 /* out: its address, then for each entry a DT_* byte, the name, a NUL */
	ARG_SOCKADDR,	 /* in or out: the address as it is in memory, without padding */
	ARG_SOCKOPT,	 /* in or out: the first bytes of the option's value */
	ARG_MSGHDR,	 /* in: a message, with only sizes if the call fills it; out: a message */
	ARG_MMSGHDR,	 /* in, out: for each, its msg_len and a message */
	ARG_FD_SET,	 /* in, out: a number for each fd in the set */
	ARG_OFFSET_OUT,	 /* out: 8 bytes, little-endian */
	ARG_KIND_COUNT,
};

/* How a value is passed. The call's `value` is widened to 64 bits accordingly. */
enum arg_width {
	WIDTH_ULONG,
	WIDTH_LONG,
	WIDTH_UINT,
	WIDTH_INT,
	WIDTH_USHORT,
	WIDTH_ID,	 /* a uid or gid: unsigned, but for -1 */
	WIDTH_OLD_ID,	 /* the same, of 16 bits on i386 */
	WIDTH_64,	 /* on i386 two registers, the low word first */
	WIDTH_TWO_LONGS, /* the same, but a 64-bit machine skips the second register */
	WIDTH_HIGH_LOW,	 /* two registers, the high word first */
	WIDTH_PAGES,	 /* counts 4096 bytes */
};

enum arg_trait {
	TRAIT_IN = 1 << 0,	      /* the kernel reads what it points to */
	TRAIT_OUT = 1 << 1,	      /* the kernel writes there */
	TRAIT_REQUEST = 1 << 2,	      /* gives the number of bytes to move */
	TRAIT_SOURCE_OFFSET = 1 << 3, /* gives the place in the source */
	TRAIT_TARGET_OFFSET = 1 << 4,
	TRAIT_WHOLE = 1 << 5, /* a string that -s does not shorten */
};

/* What an argument means to the fd model and to re-execution, whatever its kind. */
enum arg_role {
	ROLE_NONE,
	ROLE_SOURCE, /* the fd or path that an event reports as `fd` and `path` */
	ROLE_TARGET, /* ... as `fd2` and `path2` */
};

struct call_arg {
	const char *name;
	enum arg_kind kind;
	enum arg_role role;
	enum arg_width width;
	uint8_t traits; /* enum arg_trait */
	uint8_t detail; /* which set of constants, or which layout */
	int8_t link;	/* how far ahead the argument with its length, or its selector, is */
	uint8_t count;	/* of an array without a `link` */
};

/* What a call does. Calls that differ only in how they take their arguments share one. */
enum call_action {
#define ACTION(name, ...) DOES_##name,
#include "syscalls/actions.def"
#undef ACTION
};

/* Rows write these without the prefix. */
enum call_property {
	/* It acts on a symbolic link itself, not on what the link points to. */
	PROPERTY_NO_FOLLOW = 1 << 0,
	/* ... unless its flags have AT_SYMLINK_FOLLOW. */
	PROPERTY_FOLLOW_FLAG = 1 << 1,
	/* What it does to a directory entry. Whether an open creates one depends on its flags. */
	PROPERTY_CREATES = 1 << 2,
	PROPERTY_REMOVES = 1 << 3,
	PROPERTY_RENAMES = 1 << 4,
	/* It may change a file's size or contents without writing. */
	PROPERTY_RESIZES = 1 << 5,
	/* It only asks whether a file exists, or what it is. */
	PROPERTY_EXAMINES = 1 << 6,
	/* It may move the file offset. */
	PROPERTY_MOVES_OFFSET = 1 << 7,
	/*
	 * A stop makes it fail with EINTR even when no signal handler runs: see signal(7).
	 * Its timeout, if it has one, is the argument named `timeout`.
	 */
	PROPERTY_NO_RESTART = 1 << 8,
	/* The same, but only if its first argument is a socket with SO_RCVTIMEO, or SO_SNDTIMEO. */
	PROPERTY_RECEIVE_TIMEOUT = 1 << 9,
	PROPERTY_SEND_TIMEOUT = 1 << 10,
	/* Re-execution skips it, although it repeats other calls with the same action. */
	PROPERTY_NOT_REEXECUTED = 1 << 11,
};

enum call_id {
#define CALL(name, ...) CALL_##name,
#include "syscalls/calls.def"
#undef CALL
	CALL_COUNT,
	/* A call that a newer iotrace recorded: its row comes from the trace's schema. */
	CALL_FOREIGN = CALL_COUNT,
};

struct call {
	const char *name;
	enum call_id id;
	enum op op;
	unsigned classes; /* enum call_class */
	enum result_kind result;
	/* Traces store neither: a foreign row is DOES_OTHER. */
	enum call_action action;
	unsigned properties; /* enum call_property */
	size_t arg_count;
	struct call_arg args[CALL_MAX_ARGS];
};

const struct call *call_by_id(enum call_id id);
/* NULL if there is none. */
const struct call *call_by_name(const char *name);
const struct call *call_by_number(enum arch arch, uint64_t number);
/* -1 where the architecture lacks the call. */
int call_number(const struct call *call, enum arch arch);

/* The index of the argument with this name, or -1. */
int call_arg_index(const struct call *call, const char *name);

const char *op_name(enum op op);
/* "fd", "path" ...: stable, so a trace's schema may store them. */
const char *arg_kind_name(enum arg_kind kind);
/* "ENOENT"; NULL for a number without a name. */
const char *errno_name(int error);
/* "No such file or directory"; NULL likewise. */
const char *errno_message(int error);
/* 0 for an unknown name. */
int errno_by_name(const char *name);
/* "SIGINT", "SIGRT_3"; NULL outside 1 to 64. */
const char *signal_name(int signal);
/* Takes "SIGINT", "int" and "2". 0 for an unknown name. */
int signal_by_name(const char *name);
