#include "event/call.h"

#include <string.h>

#include "event/row_syntax.h"

/* The rows' short names for the classes. */
#define FILE CLASS_FILE
#define DESC CLASS_DESC
#define NETWORK CLASS_NETWORK
#define STAT CLASS_STAT
#define LSTAT CLASS_LSTAT
#define FSTAT CLASS_FSTAT
#define PROCESS CLASS_PROCESS
#define READ CLASS_READ
#define WRITE CLASS_WRITE
#define OPEN CLASS_OPEN
#define CLOSE CLASS_CLOSE
#define SYNC CLASS_SYNC
#define META CLASS_META
#define LOCK CLASS_LOCK
#define MAP CLASS_MAP
#define ASYNC CLASS_ASYNC
#define WAIT CLASS_WAIT
#define CONTROL CLASS_CONTROL

/* And for the properties. */
#define NO_FOLLOW PROPERTY_NO_FOLLOW
#define FOLLOW_FLAG PROPERTY_FOLLOW_FLAG
#define CREATES PROPERTY_CREATES
#define REMOVES PROPERTY_REMOVES
#define RENAMES PROPERTY_RENAMES
#define RESIZES PROPERTY_RESIZES
#define EXAMINES PROPERTY_EXAMINES
#define MOVES_OFFSET PROPERTY_MOVES_OFFSET
#define NO_RESTART PROPERTY_NO_RESTART
#define RECEIVE_TIMEOUT PROPERTY_RECEIVE_TIMEOUT
#define SEND_TIMEOUT PROPERTY_SEND_TIMEOUT
#define NOT_REEXECUTED PROPERTY_NOT_REEXECUTED

enum {
#define ACTION(name, properties, ...) PROPERTIES_OF_##name = (properties),
#include "syscalls/actions.def"
#undef ACTION
};

/* Fills `action` and begins `properties`, to which a row may add with `|`. */
#define DOES(action) DOES_##action, PROPERTIES_OF_##action

#define COUNT_ARGS(...)                                                                            \
	(sizeof((struct call_arg[]){{0}, __VA_ARGS__}) / sizeof(struct call_arg) - 1)

static const struct call calls[CALL_COUNT] = {
#define CALL(name, op, classes, result, meaning, ...)                                              \
	{#name, CALL_##name, op, classes, result, meaning, COUNT_ARGS(__VA_ARGS__), {__VA_ARGS__}},
#include "syscalls/calls.def"
#undef CALL
};

enum { NO = -1, NUMBER_LIMIT = 512 };

/* Each number plus one, so that a row without numbers has none. */
static const int16_t numbers[CALL_COUNT][ARCH_COUNT] = {
#define NUMBERS(name, x86_64_, i386_, aarch64_)                                                    \
	[CALL_##name] = {(x86_64_) + 1, (i386_) + 1, (aarch64_) + 1},
#include "syscalls/numbers.def"
#undef NUMBERS
};

/* Each id plus one. A call that the architecture lacks gets a slot of its own past the limit. */
#define SLOT(id, number) ((number) == NO ? NUMBER_LIMIT + (id) : (number))
static const uint16_t ids[ARCH_COUNT][NUMBER_LIMIT + CALL_COUNT] = {
#define NUMBERS(name, x86_64_, i386_, aarch64_)                                                    \
	[ARCH_X86_64][SLOT(CALL_##name, x86_64_)] = CALL_##name + 1,                               \
					[ARCH_I386][SLOT(CALL_##name, i386_)] = CALL_##name + 1,   \
					[ARCH_AARCH64][SLOT(CALL_##name, aarch64_)] =              \
						CALL_##name + 1,
#include "syscalls/numbers.def"
#undef NUMBERS
};

const struct call *call_by_id(enum call_id id)
{
	return id < CALL_COUNT ? &calls[id] : NULL;
}

const struct call *call_by_name(const char *name)
{
	for (size_t i = 0; i < CALL_COUNT; i++)
		if (strcmp(calls[i].name, name) == 0)
			return &calls[i];
	return NULL;
}

const struct call *call_by_number(enum arch arch, uint64_t number)
{
	if (arch >= ARCH_COUNT || number >= NUMBER_LIMIT || !ids[arch][number])
		return NULL;
	return &calls[ids[arch][number] - 1];
}

int call_number(const struct call *call, enum arch arch)
{
	return call->id < CALL_COUNT && arch < ARCH_COUNT ? numbers[call->id][arch] - 1 : NO;
}

int call_arg_index(const struct call *call, const char *name)
{
	for (size_t i = 0; i < call->arg_count; i++)
		if (call->args[i].name[0] == name[0] && strcmp(call->args[i].name, name) == 0)
			return (int)i;
	return -1;
}
