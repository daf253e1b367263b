/* The few instructions that tell something about a frame. */
#pragma once

#include "unwind/image.h"

/* What a call went to: a function of this image, or else one whose name the loader looks up. */
struct callee {
	uint64_t address; /* or 0 */
	const char *imported;
};

/* Of the call that returns to `address`. All zero if it went through a pointer. */
struct callee code_callee(const struct image *image, uint64_t address);

/* Whether a direct call, or one through the global offset table, is just before this address. */
bool code_follows_call(const struct image *image, uint64_t address);

/* The function that the entry point hands control to, __libc_start_main, or 0. */
uint64_t code_start_function(const struct image *image);

/* Whether the return from a signal handler begins here. */
bool code_is_sigreturn(const struct image *image, uint64_t address);
/* For aarch64: whether a system call is just before this address. */
bool code_follows_svc(const struct image *image, uint64_t address);
