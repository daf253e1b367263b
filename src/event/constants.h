/* The named values of syscalls/constants.def. */
#pragma once

#include "event/call.h"
#include "event/table_ids.h"

/* What a command such as F_SETLK makes of its call. */
struct variant {
	struct call_arg arg;
	enum op op; /* OP_OTHER leaves the row's */
	enum result_kind result;
	enum set_id result_names;
};

struct constant {
	const char *name; /* NULL in the entry that gives a set's default variant */
	uint64_t value;
	uint64_t mask;
	uint8_t absent; /* a bit for each architecture that lacks it */
	const struct variant *variant;
};

struct constant_set {
	const char *name;
	const char *unknown; /* "O_???", or NULL */
	const struct constant *constants;
	size_t count;
};

/*
 * A log may have names that iotrace does not know. The upper half of such a value is this mark,
 * and the lower has the known names' bits, or is UNKNOWN_NAME_ALONE if there are none.
 */
#define UNKNOWN_NAME_MARK (UINT64_C(0x3f3f3f3f) << 32)
#define UNKNOWN_NAME_ALONE (UINT64_C(1) << 31 | UINT64_C(1) << 30)

static inline bool has_unknown_name(uint64_t value)
{
	return value >> 32 == UNKNOWN_NAME_MARK >> 32;
}

const struct constant_set *constant_set(enum set_id id);

static inline bool constant_matches(const struct constant *constant, enum arch arch, uint64_t value)
{
	return (value & constant->mask) == constant->value && !(constant->absent >> arch & 1);
}

/* The first name that applies to the value, or NULL. */
const char *constant_name(enum set_id id, enum arch arch, uint64_t value);
/* Never NULL. */
const struct variant *constant_variant(enum set_id id, enum arch arch, uint64_t value);
