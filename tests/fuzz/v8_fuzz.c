/* Any bytes as each of the tables of V8 that are parsed. */
#include "unwind/interpreters/v8_deopt.h"
#include "unwind/interpreters/v8_tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	uint64_t offset = cursor_le(&input, 2);
	size_t length = cursor_le(&input, 1);
	struct cursor bytecodes = cursor_over(cursor_bytes(&input, length), length);
	struct v8_bytecode_sizes sizes = {.count = 200};
	struct v8_position position;
	const struct v8_opcodes opcodes = {"6433213331021", 7};
	struct v8_safepoint safepoint;
	struct v8_translation translation;
	int64_t found;

	for (unsigned flag_bits = 0; flag_bits <= 2; flag_bits++)
		if (v8_find_position(input, flag_bits, (int64_t)offset - 1, &position) &&
		    (position.offset < -1 || position.inlining < -1))
			abort();
	for (size_t row = 0; row < ARRAY_SIZE(sizes.size); row++)
		for (size_t opcode = 0; opcode < sizes.count; opcode++)
			sizes.size[row][opcode] = (uint8_t)(opcode % 5 << row);
	v8_find_bytecode_sizes(input, &sizes);
	if (v8_find_bytecode(input, bytecodes, &sizes, offset, &found) &&
	    (found < V8_FUNCTION_ENTRY || found >= (int64_t)bytecodes.left))
		abort();
	if (v8_find_safepoint(input, length & 4, length & 1, offset, &safepoint) &&
	    safepoint.exit == UINT64_MAX)
		abort();
	if (v8_read_translation(input, &opcodes, offset, &translation) &&
	    (!translation.count || translation.count > V8_MAX_INLINED))
		abort();
	return 0;
}
