/* The selected probes of one file. They are copied out of it, and never change. */
#pragma once

#include "capture/probe/operand.h"
#include "capture/probe/selection.h"

/* A linker's address, and the offset in the file that is mapped there. */
struct file_location {
	uint64_t address, offset;
};

struct probe_site {
	struct file_location code;
	struct file_location semaphore; /* its address is 0 if there is none */
	struct text *provider, *name;
	unsigned strings;
	size_t operand_count;
	struct operand operands[PROBE_MAX_ARGS];
	const struct pattern **spans; /* those of its patterns that have a rule */
	size_t span_count;
};

struct probe_sites {
	unsigned references;
	enum arch arch;
	uint64_t end;		  /* of the file's last segment */
	struct probe_site *items; /* by address */
	size_t count;
	size_t unusable; /* selected probes that are left out, or damaged notes */
};

/* The instruction at a probe, when it is off and when it is on. */
struct opcodes {
	size_t size;
	uint32_t nop, trap;
};

static inline struct opcodes opcodes_of(enum arch arch)
{
	return arch == ARCH_AARCH64 ? (struct opcodes){4, 0xd503201f, 0xd4200000}
				    : (struct opcodes){1, 0x90, 0xcc};
}

/* Marks the patterns that matched. The selection must outlive the result. */
struct probe_sites *sites_select(const struct image *image, struct selection *selection) NEVER_NULL;
void sites_unref(struct probe_sites *sites);
const struct probe_site *sites_find(const struct probe_sites *sites, uint64_t address);
