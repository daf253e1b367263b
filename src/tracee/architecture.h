/*
 * What differs between processors. Each has one file, which fills in the two tables
 * below. Only registers.c uses them directly: other code includes registers.h.
 */
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include "event/arch.h"
#include "model/raw_call.h"

/* A stopped task's registers, in the kernel's layout. They can be changed and written back. */
struct registers {
	struct user_regs_struct user;
	enum arch arch; /* of the call that the task is in; the caller of registers_get() knows */
	int number;	/* aarch64 keeps it apart from the rest */
};

enum { MAX_REGISTERS = 32 };

/* An instruction set. Registers go by their DWARF numbers. */
struct machine {
	enum arch arch;
	uint32_t audit;	    /* the kernel's AUDIT_ARCH_* value */
	uint8_t word;	    /* its size in bytes */
	uint8_t count;	    /* of registers */
	uint8_t sp, fp, ra; /* on x86, `ra` is the instruction pointer */
	uint32_t preserved; /* a bit for each register that a callee must restore */
};

/* The registers of one stack frame, by DWARF number, as an unwinder needs them. */
struct dwarf_registers {
	const struct machine *machine;
	uint64_t ip;
	uint64_t value[MAX_REGISTERS];
};

enum call_stop_kind { CALL_STOP_NONE, CALL_STOP_ENTRY, CALL_STOP_SECCOMP, CALL_STOP_EXIT };

struct call_stop {
	enum call_stop_kind kind;
	bool is_foreign;      /* of an architecture that iotrace does not decode */
	struct raw_call call; /* at an exit or outside a call, only its `arch`, `ip` and `sp` */
	int64_t result;	      /* at an exit */
	uint32_t filter_data; /* at a seccomp stop: the filter's SECCOMP_RET_DATA */
};

/* The operations of the processor that iotrace is built for. registers.h describes them. */
struct architecture {
	bool (*get)(struct registers *registers, pid_t tid);
	bool (*set)(const struct registers *registers, pid_t tid);
	bool (*get_dwarf)(struct dwarf_registers *registers, pid_t tid);
	bool (*get_call)(struct call_stop *stop, pid_t tid, bool in_call);
	uint64_t (*signature_mask)(pid_t tid); /* NULL without pointer authentication */

	uint64_t (*ip)(const struct registers *registers);
	uint64_t (*sp)(const struct registers *registers);
	int64_t (*result)(const struct registers *registers);
	void (*set_ip)(struct registers *registers, uint64_t ip);
	void (*set_sp)(struct registers *registers, uint64_t sp);
	void (*set_result)(struct registers *registers, int64_t result);
	void (*set_arg)(struct registers *registers, size_t index, uint64_t value);
	void (*set_number)(struct registers *registers, int number);

	void (*rerun)(struct registers *registers, const struct raw_call *call);
	void (*return_from)(struct registers *registers, const struct raw_call *call,
			    int64_t result);
	/* NULL where a call's result overwrites one of its arguments. */
	bool (*leaving_call)(const struct registers *registers, struct raw_call *call);
	/* Where a handler's signal frame holds the interrupted instruction pointer, and its size.
	 */
	uint64_t (*saved_ip_address)(const struct registers *registers, size_t *size);

	uint64_t tag_mask; /* the bits of a pointer that the processor ignores */
};
