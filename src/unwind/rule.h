/* How to get from a frame to its caller, reduced to what nearly all compiled code needs. */
#pragma once

#include <elfutils/libdw.h>

#include "tracee/registers.h"

enum rule_kind {
	RULE_NONE,	/* the address has no unwind information */
	RULE_OFFSETS,	/* all is in this struct */
	RULE_COMPLEX,	/* it takes a full DWARF unwinder */
	RULE_OUTERMOST, /* there is no caller */
};

enum { RULE_MAX_SAVED = 12 };

struct unwind_rule {
	uint8_t kind;	   /* enum rule_kind */
	bool signal_frame; /* the caller was interrupted, and made no call */
	uint8_t cfa_register;
	uint8_t saved_count;
	int32_t cfa_offset; /* the caller's stack pointer, from `cfa_register` */
	struct {
		uint8_t number;
		int32_t offset; /* from the caller's stack pointer */
	} saved[RULE_MAX_SAVED];
};

/* `cfi` may be NULL. */
struct unwind_rule rule_at(Dwarf_CFI *cfi, const struct machine *machine, uint64_t address);
