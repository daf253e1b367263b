/* A user stack with its names. Counted, and immutable once an event has carried it. */
#pragma once

#include "base/text.h"

enum { STACK_MAX_DEPTH = 1024 };

enum frame_flag {
	FRAME_INLINED = 1 << 0, /* inlined into the next frame, whose address it shares */
	FRAME_JIT = 1 << 1,
	FRAME_RUNTIME = 1 << 2, /* in libc or the language's standard library */
	FRAME_LOADER = 1 << 3,	/* in the dynamic loader */
	FRAME_LIBRARY = 1 << 4, /* in an installed package that the program uses */
};

/* Of a frame that was read from an interpreter or a virtual machine. Traces store these numbers. */
enum language {
	LANGUAGE_NATIVE,
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_COUNT,
};

/* "python", "java" or "javascript"; NULL for native code. */
const char *language_name(enum language lang);

/* Any text may be NULL, and `line` 0, where it is unknown. */
struct frame {
	struct text *func;
	struct text *file;
	struct text *module;
	uint64_t addr; /* within the module; absolute without one */
	uint64_t func_offset;
	/*
	 * Not 0 for JIT code that had no name yet. It stands for this address in
	 * this generation of its mapping, and an EVENT_NAME may name it later.
	 * It is below 2^53, and a reader keeps those of different runs apart.
	 */
	uint64_t late_id;
	uint32_t line;
	uint16_t flags; /* enum frame_flag */
	uint16_t lang;	/* enum language */
};

struct stack {
	uint32_t references;
	uint32_t depth;
	uint64_t serial;  /* unique to this object in this process: a key for caches */
	struct text *via; /* the libc entry point that the program called, or NULL */
	int32_t site;	  /* index of the program's own innermost frame, or -1 */
	bool truncated;	  /* there were more frames than these */
	bool unnamed; /* it has no frames yet. No sink sees it so: the emitter holds its events */
	struct frame *frames; /* innermost first */
};

/* Blank frames, no site, one reference. It owns the texts stored in it. */
struct stack *stack_new(size_t depth) NEVER_NULL;
/* For a stack that is known before its names are. stack_make_frames() gives it blank frames. */
struct stack *stack_new_unnamed(void) NEVER_NULL;
void stack_make_frames(struct stack *stack, size_t depth);
void stack_unref(struct stack *stack);

static inline struct stack *stack_ref(struct stack *stack)
{
	if (stack)
		reference_take(&stack->references);
	return stack;
}

static inline const struct frame *stack_site(const struct stack *stack)
{
	return stack && stack->site >= 0 ? &stack->frames[stack->site] : NULL;
}

/* Fills a blank frame with another's contents, taking references. */
void frame_copy(struct frame *to, const struct frame *from);
void frame_deinit(struct frame *frame);

/* The names that EVENT_NAMEs gave, for outputs that are written at the end. Zero-initialise. */
struct late_names {
	struct late_name *table;
};

void late_names_add(struct late_names *names, const struct frame *frame);
/* The frame under its final name: a named one from the table, or else `frame` itself. */
const struct frame *late_names_resolve(const struct late_names *names, const struct frame *frame);
void late_names_deinit(struct late_names *names);
