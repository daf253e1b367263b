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
	CLASS_STAT = 1 << 3,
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
};

enum result_kind {
	RET_INT,
	RET_BYTES,  /* bytes moved */
	RET_FD,	    /* a new fd */
	RET_OFFSET, /* the new file offset */
	RET_ADDRESS,
	RET_NONE, /* does not return */
};

/* How an argument is fetched and shown. Code is written per kind, never per call. */
enum arg_kind {
	ARG_INT,
	ARG_FD,
	ARG_DIRFD,
	ARG_PATH,
	ARG_KIND_COUNT,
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
/* "ENOENT"; NULL for a number without a name. */
const char *errno_name(int error);
/* 0 for an unknown name. */
int errno_by_name(const char *name);
/* "SIGINT", "SIGRT_3"; NULL outside 1 to 64. */
const char *signal_name(int signal);
/* Takes "SIGINT", "int" and "2". 0 for an unknown name. */
int signal_by_name(const char *name);
