/*
 * The interface between the unwinder and the module for one language runtime, which reads that
 * runtime's frames from outside. The thread is stopped, but its process's other threads run on,
 * and none of its memory is trusted: bound every loop and every length. 64-bit processes only.
 *
 * A module fills in a struct interpreter, and calls the interpreter_*() functions from its hooks.
 */
#pragma once

#include <sys/types.h>

#include "event/arch.h"
#include "event/stack.h"

/* One unwinding of one thread. */
struct interpreter_walk;
struct module;

/* A program or library as one process has loaded it. A copy stays valid until close(). */
struct loaded_module {
	struct module *module;
	const char *path;
	uint64_t bias; /* what the loader added to its addresses */
};

/* Where a frame is. */
struct frame_place {
	uint64_t ip; /* a return address, unless `exact` */
	uint64_t sp; /* as it was before the call that returns to `ip` */
	bool exact;
	bool has_rule;		     /* the native unwinder knows how to step over this frame */
	const struct module *module; /* that holds `ip`; NULL for code made at run time */
};

/* The caller of a frame that a module has stepped over. */
struct frame_caller {
	uint64_t ip; /* the return address; 0 if the stack ends here */
	uint64_t sp; /* above the frame's own */
	/* The stack slot that holds the caller's frame pointer; 0 if the register still does. */
	uint64_t fp_slot;
};

enum interpreter_step {
	STEP_NOT_MINE, /* the native unwinder takes the frame; added frames are dropped */
	STEP_DONE,     /* the caller has been filled in */
	STEP_LOST,     /* the stack is cut short here, after any added frames */
};

struct interpreter {
	enum language lang;
	/*
	 * open() is offered each module that has a frame on some stack. If the runtime's own
	 * library may have none, name the start of its file name here, as "libjvm.so": it is then
	 * also offered when a frame in code made at run time is met. Or NULL.
	 */
	const char *library;
	/*
	 * Returns the state for this address space if the module holds the runtime, or else NULL.
	 * It is asked once for each module, and no more after it has said yes. The runtime may not
	 * have initialised itself yet: read what it sets up later in the other hooks.
	 */
	void *(*open)(struct interpreter_walk *walk, const struct loaded_module *module);
	void (*close)(void *state);
	/*
	 * For a runtime whose frames are on the native stack; or NULL. It is offered every frame,
	 * innermost first, before the native unwinder. The frames that it adds with
	 * interpreter_add_frame(), innermost first, stand for this one. With none, the frame is
	 * left out.
	 */
	enum interpreter_step (*step)(void *state, struct interpreter_walk *walk,
				      const struct frame_place *place, struct frame_caller *caller);
	/*
	 * For a runtime that keeps its frames elsewhere; or NULL. It is called when the native walk
	 * has ended, and places frames with interpreter_insert_at().
	 */
	void (*merge)(void *state, struct interpreter_walk *walk);
};

extern const struct interpreter cpython_interpreter, hotspot_interpreter, v8_interpreter;

/* The thread. */

pid_t interpreter_tid(const struct interpreter_walk *walk);
enum arch interpreter_arch(const struct interpreter_walk *walk);
/* Rises with each unwinding: what was read under another number may have changed since. */
uint64_t interpreter_walk_number(const struct interpreter_walk *walk);
/* The register that points to the thread's own storage, or 0. */
uint64_t interpreter_thread_pointer(const struct interpreter_walk *walk);
/* Whether the address is in the stack that the process began with, which is never unmapped. */
bool interpreter_in_main_stack(const struct interpreter_walk *walk, uint64_t address);
/* In step(): the frame pointer register in this frame. The proof then covers it. */
bool interpreter_frame_pointer(struct interpreter_walk *walk, uint64_t *fp);

/* Symbols. These give an address in the process, or 0. */

/* From the dynamic symbol table, by its hash: cheap enough to ask of every module. */
uint64_t interpreter_exported(const struct loaded_module *module, const char *name);
/* Also from the full table, if there is one, by a linear search. `size` may be NULL. */
uint64_t interpreter_symbol(struct interpreter_walk *walk, const struct loaded_module *module,
			    const char *name, uint64_t *size);

bool interpreter_has_section(const struct loaded_module *module, const char *name);
/* Whether the address is in the module's code or initialised data. */
bool interpreter_module_holds(const struct loaded_module *module, uint64_t address);

/* Memory. These add nothing to the proof. Small reads are served from a cache of this walk's. */

/* All of it, or false. */
bool interpreter_read(struct interpreter_walk *walk, uint64_t address, void *buffer, size_t size);
/* An unsigned integer of `width` bytes, at most 8. */
bool interpreter_integer(struct interpreter_walk *walk, uint64_t address, size_t width,
			 uint64_t *value);
/* False unless it ends within `size` bytes. */
bool interpreter_string(struct interpreter_walk *walk, uint64_t address, char *buffer, size_t size);

/*
 * The proof (unwind/proof.h), by which the recorder recognises this stack without a stop. Every
 * word on which the frames depend must be in it, or follow from words that are: mind that code is
 * freed or moved, and its address used again. A module that cannot promise that must call
 * interpreter_unprovable().
 *
 * The recorder compares the words in order, inside the process and WITHOUT PROTECTION, and stops at
 * the first that differs. It takes all stack words first, and then the others in the order in which
 * they were added. So each address must be sure to be readable whenever the words before it match:
 * follow pointers from something that is live, and prove each pointer before what it points to.
 * Stacks with one native stack are tried in turn, so add first what tells them apart.
 *
 * Words have 8 bytes and need no alignment. One that is added again is ignored. A failed read, or
 * more than UNWIND_PROOF_WORDS words, leaves the stack without a proof.
 */

/* Reads and proves a word of this thread's stack, such as a return address. */
bool interpreter_stack_word(struct interpreter_walk *walk, uint64_t address, uint64_t *value);
/* Reads and proves a word anywhere else. `value` may be NULL. */
bool interpreter_word(struct interpreter_walk *walk, uint64_t address, uint64_t *value);
/* Proves exactly these bytes, or the 8 that end with them if they are fewer. */
bool interpreter_prove_bytes(struct interpreter_walk *walk, uint64_t address, size_t size);
/* Each call with this stack will stop. */
void interpreter_unprovable(struct interpreter_walk *walk);
/* False if no proof is wanted, or it is already void: work that only serves it can be skipped. */
bool interpreter_is_proving(const struct interpreter_walk *walk);

/* Frames. */

/*
 * Takes `func`, `file`, `line` and `flags`, with references of its own to the texts, and sets
 * `lang`. Set FRAME_RUNTIME for the language's standard library and FRAME_LIBRARY for an installed
 * package: the site is the innermost frame with neither, and the frame that it called names `via`.
 * Returns false when the stack is as deep as it may be.
 */
bool interpreter_add_frame(struct interpreter_walk *walk, const struct frame *frame);

/* For merge(): the native frames, innermost first. `sp` rises with the index. */
size_t interpreter_native_count(const struct interpreter_walk *walk);
struct frame_place interpreter_native_frame(const struct interpreter_walk *walk, size_t index);
/* The symbol that holds a native frame's instruction, or NULL. */
const char *interpreter_native_symbol(const struct interpreter_walk *walk, size_t index);
/* Whether the frame is in a program or library that is nothing but an interpreter. */
bool interpreter_native_is_engine(const struct interpreter_walk *walk, size_t index);
/* Whether the native walk reached the stack's outermost frame. */
bool interpreter_native_is_whole(const struct interpreter_walk *walk);
/*
 * For merge(): the frames that are added from now on go just inside this native frame, or take its
 * place. The index must not fall; the count itself stands for the outer end.
 */
void interpreter_insert_at(struct interpreter_walk *walk, size_t index, bool replace);
/* For merge(): takes back all frames that it has added. */
void interpreter_drop_frames(struct interpreter_walk *walk);

/* Tells the user why frames are missing. Only a runtime's first note in a run is shown. */
void interpreter_note(struct interpreter_walk *walk, const char *format, ...) PRINTF_LIKE(2, 3);
