/* The part of an injection that is particular to a processor. Each has a file with these. */
#pragma once

#include "tracee/registers.h"

/*
 * The code makes a call, closes an fd, restores the signal mask and the registers from the data
 * that follows it, and jumps back. Up to the data it must be the same in every version of iotrace.
 * A call that ends at AFTER_OPEN makes that fd.
 */
#ifdef __x86_64__
enum {
	INJECTION_AFTER_OPEN = 2,
	INJECTION_AFTER_CALL = 9,
	INJECTION_DATA = 104,
	INJECTION_SIZE = 200
};
#else
enum {
	INJECTION_AFTER_OPEN = 4,
	INJECTION_AFTER_CALL = 16,
	INJECTION_DATA = 72,
	INJECTION_SIZE = 152
};
#endif

extern const uint8_t injection_code[] __attribute__((visibility("hidden")));

/* What a thread gets back. */
struct injection_return {
	struct registers registers;
	uint64_t mask;
	/* For aarch64, whose registers do not show it: what the call to restart has returned, or 0.
	 */
	int64_t restart_code;
};

/* Fills in the data for code at `address`. False if it cannot lead back from there. */
bool injection_fill(uint8_t bytes[INJECTION_SIZE], uint64_t address,
		    const struct injection_return *way_back);
/* Whether code at `address` can jump back to `ip`. */
bool injection_reaches(uint64_t address, uint64_t ip);

/* Prepares registers for the code, which is to close `fd`, or none if that is -1. */
void injection_set_fd(struct registers *registers, int64_t fd);

struct remote;

/* After the last call: the kernel is to decide on a restart as if there had been none. */
void injection_restore_restart(struct remote *remote, const struct injection_return *way_back);
