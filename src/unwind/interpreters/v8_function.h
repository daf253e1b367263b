/* A function as it was written: V8's SharedFunctionInfo, which all its closures point to. */
#pragma once

#include "unwind/interpreters/v8_heap.h"
#include "unwind/interpreters/v8_tables.h"

/* 0 if the value is no JavaScript function. */
uint64_t v8_function_shared(const struct v8_heap *heap, uint64_t function);

/* 0 for a function that is built into V8. */
uint64_t v8_shared_script(const struct v8_heap *heap, uint64_t shared);
/* Differs between any two functions of one script. */
uint32_t v8_shared_number(const struct v8_heap *heap, uint64_t shared);
struct text *v8_shared_name(const struct v8_heap *heap, uint64_t shared) NEVER_NULL;

/* 0 if it has none. */
uint64_t v8_shared_bytecode(const struct v8_heap *heap, uint64_t shared);

/* Looks up an offset in a table of positions. Bytecode has none if V8 has put off making it. */
struct v8_position v8_read_position(const struct v8_heap *heap, uint64_t table, int64_t offset);
/* The offset in the script, or -1. */
int64_t v8_bytecode_position(const struct v8_heap *heap, uint64_t bytecode, int64_t offset);

/* Proves which function of which script runs in a frame. Returns its SharedFunctionInfo. */
uint64_t v8_prove_function(const struct v8_heap *heap, uint64_t fp);
