/* Where one version of V8 keeps what is read of its objects. Offsets are in bytes. */
#pragma once

#include "unwind/interpreters/interpreter.h"
#include "unwind/interpreters/v8_deopt.h"

/* What all known versions agree on. */
enum {
	V8_FRAME_MARKER = -8, /* from the frame pointer; a JavaScript frame has its context here */
	V8_FRAME_FUNCTION = -16,
	V8_FRAME_BYTECODE = -32,
	V8_FRAME_BYTECODE_OFFSET = -40,
	V8_MAP_INSTANCE_TYPE = 12,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_DATA = 16,
	V8_SHARED_DATA = 8, /* of a SharedFunctionInfo: its bytecode or baseline code */
	V8_SCOPE_FLAGS = 8,
	V8_SCOPE_LOCAL_COUNT = 24,
	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE_OFFSET = 24,
	V8_SCRIPT_ID = 64,
	V8_DEBUG_INFO_SCRIPT = 24,
	V8_WRAPPED_SHARED = 8,
	V8_INTERPRETER_DATA_BYTECODE = 8,
	V8_STREAM_CODE = 8, /* of an InstructionStream */
	V8_CODE_STREAM = 32,
	V8_CODE_START = 40,
};

/* Instance types, whose numbers the library exports. */
enum v8_type {
	V8_BYTE_ARRAY,
	V8_BYTECODE_ARRAY,
	V8_CODE,
	V8_DEBUG_INFO,
	V8_FUNCTION,
	V8_INSTRUCTION_STREAM,
	V8_INTERPRETER_DATA,
	V8_SCOPE_INFO,
	V8_SCRIPT,
	V8_SHARED_FUNCTION_INFO,
	V8_FIRST_OPTIONAL_TYPE,
	V8_SHARED_WRAPPER = V8_FIRST_OPTIONAL_TYPE,
	V8_TRUSTED_BYTE_ARRAY,
	V8_TYPE_COUNT,
};

struct v8_offsets {
	uint8_t major, minor;
	uint8_t function_shared;
	uint8_t shared_name, shared_script;
	uint8_t shared_flags; /* followed by the function's number within its script */
	uint8_t scope_locals;
	uint8_t scope_flags_shift; /* 32 where they are a small integer */
	uint8_t function_scope;	   /* the type of scope, in the low bits of its flags */
	uint8_t bytecode_positions, bytecode_data;
	uint8_t stream_header;
	uint8_t code_deoptimization, code_positions, code_flags;
	uint8_t code_size;     /* of the instructions; followed by that of the tables after them */
	uint8_t baseline_kind; /* followed by those of Maglev and TurboFan, which optimise */
	/* Indexes into the deoptimization data. */
	uint8_t literals, optimization_id, inlining_positions;
	uint8_t position_flag_bits;
	uint8_t safepoint_count;
	struct v8_opcodes opcodes; /* none where TurboFan alone optimises */
};

struct v8_layout {
	struct v8_offsets at;
	uint32_t types[V8_TYPE_COUNT]; /* UINT32_MAX for one that this version lacks */
};

bool v8_is_in(const struct loaded_module *module);

/* False, after a note, if this build of V8 is not one that is known. */
bool v8_layout_init(struct v8_layout *layout, struct interpreter_walk *walk,
		    const struct loaded_module *module);
