/* The names of operations, argument kinds, errors and signals. call.h declares them. */
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "event/call.h"

const char *op_name(enum op op)
{
	static const char *const names[OP_COUNT] = {
		[OP_OTHER] = "other", [OP_OPEN] = "open", [OP_CLOSE] = "close", [OP_READ] = "read",
		[OP_WRITE] = "write", [OP_COPY] = "copy", [OP_SEEK] = "seek",	[OP_SYNC] = "sync",
		[OP_META] = "meta",   [OP_LOCK] = "lock", [OP_MAP] = "map",	[OP_NET] = "net",
		[OP_WAIT] = "wait",
	};

	return names[op < OP_COUNT ? op : OP_OTHER];
}

const char *arg_kind_name(enum arg_kind kind)
{
	static const char *const names[ARG_KIND_COUNT] = {
		[ARG_INT] = "int",
		[ARG_UINT] = "uint",
		[ARG_HEX] = "hex",
		[ARG_ADDRESS] = "address",
		[ARG_OFFSET] = "offset",
		[ARG_FD] = "fd",
		[ARG_DIRFD] = "dirfd",
		[ARG_NAMED] = "named",
		[ARG_MODE] = "mode",
		[ARG_CREATE_MODE] = "create_mode",
		[ARG_FILE_MODE] = "file_mode",
		[ARG_DEVICE] = "device",
		[ARG_SIGNAL] = "signal",
		[ARG_UNUSED] = "unused",
		[ARG_VARIANT] = "variant",
		[ARG_PATH] = "path",
		[ARG_STRING] = "string",
		[ARG_STRING_OUT] = "string_out",
		[ARG_STRING_LIST] = "string_list",
		[ARG_ENVIRONMENT] = "environment",
		[ARG_BUFFER] = "buffer",
		[ARG_IOVEC] = "iovec",
		[ARG_STRUCT] = "struct",
		[ARG_ARRAY] = "array",
		[ARG_DIRENTS] = "dirents",
		[ARG_SOCKADDR] = "sockaddr",
		[ARG_SOCKOPT] = "sockopt",
		[ARG_MSGHDR] = "msghdr",
		[ARG_MMSGHDR] = "mmsghdr",
		[ARG_FD_SET] = "fd_set",
		[ARG_OFFSET_OUT] = "offset_out",
	};

	return names[kind < ARG_KIND_COUNT ? kind : ARG_HEX];
}

static const struct {
	const char *name, *message;
} errors[] = {
#define ERROR(name, number, message) [number] = {#name, message},
#include "syscalls/errors.def"
#undef ERROR
};

const char *errno_name(int error)
{
	return (size_t)error < ARRAY_SIZE(errors) ? errors[error].name : NULL;
}

const char *errno_message(int error)
{
	return (size_t)error < ARRAY_SIZE(errors) ? errors[error].message : NULL;
}

int errno_by_name(const char *name)
{
	static const char *const aliases[][2] = {
		{"EWOULDBLOCK", "EAGAIN"}, {"EDEADLOCK", "EDEADLK"}, {"ENOTSUP", "EOPNOTSUPP"}};

	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (strcasecmp(name, aliases[i][0]) == 0)
			name = aliases[i][1];
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i].name && strcasecmp(errors[i].name, name) == 0)
			return (int)i;
	return 0;
}

static const char *const signals[] = {
	NULL,	    "SIGHUP",	"SIGINT",    "SIGQUIT",	 "SIGILL",   "SIGTRAP",	  "SIGABRT",
	"SIGBUS",   "SIGFPE",	"SIGKILL",   "SIGUSR1",	 "SIGSEGV",  "SIGUSR2",	  "SIGPIPE",
	"SIGALRM",  "SIGTERM",	"SIGSTKFLT", "SIGCHLD",	 "SIGCONT",  "SIGSTOP",	  "SIGTSTP",
	"SIGTTIN",  "SIGTTOU",	"SIGURG",    "SIGXCPU",	 "SIGXFSZ",  "SIGVTALRM", "SIGPROF",
	"SIGWINCH", "SIGIO",	"SIGPWR",    "SIGSYS",	 "SIGRTMIN", "SIGRT_1",	  "SIGRT_2",
	"SIGRT_3",  "SIGRT_4",	"SIGRT_5",   "SIGRT_6",	 "SIGRT_7",  "SIGRT_8",	  "SIGRT_9",
	"SIGRT_10", "SIGRT_11", "SIGRT_12",  "SIGRT_13", "SIGRT_14", "SIGRT_15",  "SIGRT_16",
	"SIGRT_17", "SIGRT_18", "SIGRT_19",  "SIGRT_20", "SIGRT_21", "SIGRT_22",  "SIGRT_23",
	"SIGRT_24", "SIGRT_25", "SIGRT_26",  "SIGRT_27", "SIGRT_28", "SIGRT_29",  "SIGRT_30",
	"SIGRT_31", "SIGRT_32",
};

const char *signal_name(int signal)
{
	return (size_t)signal < ARRAY_SIZE(signals) ? signals[signal] : NULL;
}

int signal_by_name(const char *name)
{
	const size_t prefix = strlen("SIG");
	uint64_t number;

	if (parse_uint(name, ARRAY_SIZE(signals) - 1, &number))
		return (int)number;
	if (strncasecmp(name, "SIG", prefix) == 0)
		name += prefix;
	for (size_t i = 1; i < ARRAY_SIZE(signals); i++)
		if (strcasecmp(signals[i] + prefix, name) == 0)
			return (int)i;
	return 0;
}
