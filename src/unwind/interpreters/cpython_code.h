/* Names a CPython frame from its code object. */
#pragma once

#include "unwind/interpreters/cpython_layout.h"

struct cpython {
	struct loaded_module module;
	struct cpython_layout layout;
	uint64_t runtime;   /* _PyRuntime */
	uint64_t code_type; /* PyCode_Type, once a code object has been seen */
};

/* What a running frame holds. */
struct cpython_frame {
	uint64_t address, code, instruction;
	uint8_t owner;
};

enum cpython_naming {
	NAMING_DONE,
	NAMING_HIDDEN, /* Python's tracebacks leave it out too: it has not begun to run */
	NAMING_FAILED,
};

/*
 * Fills a blank frame, for the caller to release. The proof gets all that the name and the line
 * were read from, since another code object may come to lie at the same address.
 */
enum cpython_naming cpython_name_frame(struct cpython *python, struct interpreter_walk *walk,
				       const struct cpython_frame *running, struct frame *frame);
