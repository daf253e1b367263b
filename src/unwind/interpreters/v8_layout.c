/*
 * node exports some of V8's layout as v8dbg_* constants, but not all that is needed, and under
 * names that change. So the offsets are listed here for each version that the tests have run.
 */
#include "unwind/interpreters/v8_layout.h"

#define MAJOR_SYMBOL "_ZN2v88internal7Version6major_E"
#define MINOR_SYMBOL "_ZN2v88internal7Version6minor_E"

/* clang-format off */
static const struct v8_offsets versions[] = {
	/* node 20 */
	{.major = 11, .minor = 3, .function_shared = 24, .shared_name = 16, .shared_script = 32,
	 .shared_flags = 48, .scope_locals = 32, .scope_flags_shift = 32, .function_scope = 2,
	 .bytecode_positions = 32, .bytecode_data = 54, .stream_header = 16,
	 .code_deoptimization = 16, .code_positions = 24, .code_flags = 48, .code_size = 56,
	 .baseline_kind = 11, .literals = 2, .optimization_id = 5, .inlining_positions = 7,
	 .position_flag_bits = 0,
	 .safepoint_count = 0},
	/* node 22 */
	{.major = 12, .minor = 4, .function_shared = 32, .shared_name = 16, .shared_script = 32,
	 .shared_flags = 48, .scope_locals = 32, .scope_flags_shift = 32, .function_scope = 2,
	 .bytecode_positions = 24, .bytecode_data = 64, .stream_header = 32,
	 .code_deoptimization = 8, .code_positions = 16, .code_flags = 48, .code_size = 52,
	 .baseline_kind = 10, .literals = 2, .optimization_id = 5, .inlining_positions = 7,
	 .position_flag_bits = 0,
	 .safepoint_count = 0,
	 .opcodes = {"5333213432103311111111111111111101111121", 12}},
	/* node 24 */
	{.major = 13, .minor = 6, .function_shared = 32, .shared_name = 24, .shared_script = 40,
	 .shared_flags = 56, .scope_locals = 48, .scope_flags_shift = 0, .function_scope = 4,
	 .bytecode_positions = 24, .bytecode_data = 64, .stream_header = 32,
	 .code_deoptimization = 8, .code_positions = 16, .code_flags = 52, .code_size = 56,
	 .baseline_kind = 10, .literals = 3, .optimization_id = 6, .inlining_positions = 8,
	 .position_flag_bits = 0,
	 .safepoint_count = 4,
	 .opcodes = {"643321343331003311101111111111111111101111121", 14}},
	/* node 26 */
	{.major = 14, .minor = 6, .function_shared = 32, .shared_name = 24, .shared_script = 40,
	 .shared_flags = 56, .scope_locals = 48, .scope_flags_shift = 0, .function_scope = 4,
	 .bytecode_positions = 24, .bytecode_data = 64, .stream_header = 32,
	 .code_deoptimization = 8, .code_positions = 16, .code_flags = 52, .code_size = 56,
	 .baseline_kind = 11, .literals = 3, .optimization_id = 6, .inlining_positions = 8,
	 .position_flag_bits = 2,
	 .safepoint_count = 4,
	 .opcodes = {"643321343331003311101111111111111111101111121", 14}},
};
/* clang-format on */

static const char *const type_symbols[V8_TYPE_COUNT] = {
	[V8_BYTE_ARRAY] = "v8dbg_type_ByteArray__BYTE_ARRAY_TYPE",
	[V8_BYTECODE_ARRAY] = "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE",
	[V8_CODE] = "v8dbg_type_Code__CODE_TYPE",
	[V8_DEBUG_INFO] = "v8dbg_type_DebugInfo__DEBUG_INFO_TYPE",
	[V8_FUNCTION] = "v8dbg_type_JSFunction__JS_FUNCTION_TYPE",
	[V8_INSTRUCTION_STREAM] = "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE",
	[V8_INTERPRETER_DATA] = "v8dbg_type_InterpreterData__INTERPRETER_DATA_TYPE",
	[V8_SCOPE_INFO] = "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE",
	[V8_SCRIPT] = "v8dbg_type_Script__SCRIPT_TYPE",
	[V8_SHARED_FUNCTION_INFO] = "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
	[V8_SHARED_WRAPPER] =
		"v8dbg_type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE",
	[V8_TRUSTED_BYTE_ARRAY] = "v8dbg_type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE",
};

/* UINT32_MAX if there is none. */
static uint32_t read_constant(struct interpreter_walk *walk, const struct loaded_module *module,
			      const char *name)
{
	uint64_t address = interpreter_exported(module, name);
	uint64_t value;

	return address && interpreter_integer(walk, address, 4, &value) ? (uint32_t)value
									: UINT32_MAX;
}

/* A program that links libnode may hold a copy of one constant, but hardly of both. */
bool v8_is_in(const struct loaded_module *module)
{
	return interpreter_exported(module, type_symbols[V8_SCRIPT]) &&
	       interpreter_exported(module, MAJOR_SYMBOL);
}

bool v8_layout_init(struct v8_layout *layout, struct interpreter_walk *walk,
		    const struct loaded_module *module)
{
	uint32_t major = read_constant(walk, module, MAJOR_SYMBOL);
	uint32_t minor = read_constant(walk, module, MINOR_SYMBOL);
	/* With pointer compression, every offset differs. */
	bool usable = interpreter_arch(walk) == ARCH_X86_64 &&
		      read_constant(walk, module, "v8dbg_TaggedSize") == sizeof(uint64_t);

	for (size_t i = 0; i < V8_TYPE_COUNT; i++) {
		layout->types[i] = read_constant(walk, module, type_symbols[i]);
		if (i < V8_FIRST_OPTIONAL_TYPE && layout->types[i] == UINT32_MAX)
			usable = false;
	}
	for (size_t i = 0; usable && i < ARRAY_SIZE(versions); i++) {
		if (versions[i].major == major && versions[i].minor == minor) {
			layout->at = versions[i];
			return true;
		}
	}
	interpreter_note(
		walk,
		"cannot read JavaScript frames: %s has a build of V8 %u.%u that is not known; "
		"run node with --perf-basic-prof for the names of functions",
		module->path, major, minor);
	return false;
}
