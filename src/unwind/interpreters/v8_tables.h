/* Parsers of V8's tables that lead from a place in code to a place in a script. */
#pragma once

#include "base/cursor.h"

/* The bytecode offset of a function that has been entered, and has not yet run any bytecode. */
enum { V8_FUNCTION_ENTRY = -1 };

struct v8_position {
	int64_t offset;	  /* in the script, in UTF-16 units; -1 if unknown */
	int64_t inlining; /* which inlined call it lies in; -1 for none */
};

/* The length of each bytecode, without a prefix, after Wide and after ExtraWide. */
struct v8_bytecode_sizes {
	size_t count;
	uint8_t size[3][256];
};

struct v8_position v8_unpack_position(uint64_t bits);

/*
 * The position that holds for the bytecode or instruction at `code_offset`. Each entry's step in
 * the code has `flag_bits` low bits of flags; with none, its sign is the only flag.
 */
bool v8_find_position(struct cursor table, unsigned flag_bits, int64_t code_offset,
		      struct v8_position *position);

/* Finds V8's table of sizes, which newer versions do not export, among a library's constants. */
bool v8_find_bytecode_sizes(struct cursor constants, struct v8_bytecode_sizes *sizes);

/* The bytecode whose baseline code made the call that returns to `return_offset`. */
bool v8_find_bytecode(struct cursor table, struct cursor bytecodes,
		      const struct v8_bytecode_sizes *sizes, uint64_t return_offset,
		      int64_t *bytecode_offset);
