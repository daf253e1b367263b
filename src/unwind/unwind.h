/* Registers and memory in, named frames out. */
#pragma once

#include <sys/types.h>

#include "event/arch.h"
#include "event/stack.h"
#include "unwind/proof.h"

struct unwind_options {
	unsigned depth; /* --stack-depth; 0 for the default */
	bool debuginfod;
};

/* What all processes share: modules, unwind rules, names, interned stacks. */
struct unwinder;
/* One address space. */
struct unwind_space;

struct unwinder *unwinder_new(const struct unwind_options *options);
void unwinder_free(struct unwinder *unwinder);

/*
 * Files on a device for which `may_hang` says so are never touched: a FUSE server that is
 * a tracee cannot answer while its tracer waits. Their frames get a module and an offset.
 */
void unwinder_set_guard(struct unwinder *unwinder,
			bool (*may_hang)(void *context, pid_t tid, uint64_t device), void *context);

/* Cheap: nothing is read before the first stack. Make a new one after fork and after exec. */
struct unwind_space *unwind_space_new(struct unwinder *unwinder, pid_t pid);
void unwind_space_free(struct unwind_space *space);

/* The process has just begun to run a program of this name, with this stack pointer. */
void unwind_space_executed(struct unwind_space *space, const char *name, uint64_t sp);
/*
 * Gives the stacks that earlier processes of the program had, with their proofs in this one. Each
 * comes once, when its modules have been found. The thread is stopped, and has run code at `ip`.
 */
void unwind_space_foresee(struct unwind_space *space, pid_t tid, uint64_t ip, proof_taker take,
			  void *context);

/*
 * A successful mmap or mprotect with PROT_EXEC covered this range. `path` is the
 * mapped file's, in the tracee's view; NULL if there is none, or if touching it
 * may hang. munmap is not reported: no code runs in a range again before it has been mapped
 * executable again.
 */
void unwind_space_mapped(struct unwind_space *space, pid_t tid, uint64_t start, uint64_t size,
			 const char *path);

/*
 * The stack of a thread in a ptrace stop, with a reference for the caller; NULL
 * if the thread is gone. `proof` may be NULL. A stack with new addresses is
 * `unnamed` at first, while another thread reads their symbols.
 */
struct stack *unwind_stack(struct unwind_space *space, pid_t tid, struct unwind_proof *proof);

/* Fills in the unnamed stacks whose names have been found. True if others remain. */
bool unwinder_collect_names(struct unwinder *unwinder);
/* The same, after waiting for the oldest. */
bool unwinder_await_names(struct unwinder *unwinder);

/*
 * Reports the names that JIT files have since given to frames with a `late_id`.
 * Call it now and then, and before freeing the space; the process may be gone.
 */
void unwind_space_late_names(struct unwind_space *space,
			     void (*named)(void *context, const struct frame *frame),
			     void *context);
