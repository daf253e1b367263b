/* A thread's general registers, under their DWARF numbers. */
#pragma once

#include <sys/types.h>

#include "event/arch.h"

enum { MAX_REGISTERS = 32 };

struct machine {
	enum arch arch;
	uint8_t word;	    /* its size in bytes */
	uint8_t count;	    /* of registers */
	uint8_t sp, fp, ra; /* on x86, `ra` is the instruction pointer */
	uint32_t preserved; /* a bit for each register that a callee must restore */
};

struct registers {
	const struct machine *machine;
	uint64_t ip;
	uint64_t value[MAX_REGISTERS];
};

const struct machine *machine_of(enum arch arch);

/* False if the thread is gone. */
bool registers_read(struct registers *registers, pid_t tid);

/* The bits of a code address that pointer authentication fills with a signature. */
uint64_t registers_signature_mask(pid_t tid);
