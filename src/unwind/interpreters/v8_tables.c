#include "unwind/interpreters/v8_tables.h"

enum { OFFSET_BITS = 30, INLINING_BITS = 16, PREFIX_COUNT = 4 };

/* Both fields are stored plus one. The lowest bit marks a line of V8's own source instead. */
struct v8_position v8_unpack_position(uint64_t bits)
{
	int64_t offset = (int64_t)(bits >> 1 & ((1U << OFFSET_BITS) - 1));
	int64_t inlining = (int64_t)(bits >> (1 + OFFSET_BITS) & ((1U << INLINING_BITS) - 1));

	return (struct v8_position){bits & 1 ? -1 : offset - 1, inlining - 1};
}

/* An entry is two varints: how far the code, and the packed position, are from the last entry's. */
bool v8_find_position(struct cursor table, unsigned flag_bits, int64_t code_offset,
		      struct v8_position *position)
{
	int64_t reached = V8_FUNCTION_ENTRY;
	uint64_t bits = 0;
	bool found = false;

	while (table.left) {
		/* Of a zigzag number, the lowest bit is the sign. */
		uint64_t step = cursor_varint(&table) >> MAX(flag_bits, 1U);
		uint64_t change = unzigzag(cursor_varint(&table));

		if (table.failed || step > INT32_MAX)
			return false;
		reached += (int64_t)step;
		if (reached > code_offset)
			break;
		bits += change;
		found = true;
	}
	*position = v8_unpack_position(bits);
	return found;
}

/* Each row starts with the four prefixes and the debugger's breakpoints, whose sizes are fixed. */
bool v8_find_bytecode_sizes(struct cursor constants, struct v8_bytecode_sizes *sizes)
{
	static const uint8_t starts[3][9] = {{1, 1, 1, 1, 1, 2, 3, 4, 5},
					     {1, 1, 1, 1, 1, 3, 5, 7, 9},
					     {1, 1, 1, 1, 1, 5, 9, 13, 17}};
	const size_t length = sizeof(starts[0]);

	while (constants.left) {
		const uint8_t *first = memmem(constants.next, constants.left, starts[0], length);

		if (!first)
			break;
		cursor_bytes(&constants, (size_t)(first - constants.next));
		for (size_t count = length;
		     count <= sizeof(sizes->size[0]) && 3 * count <= constants.left; count++) {
			if (memcmp(first + count, starts[1], length) != 0 ||
			    memcmp(first + 2 * count, starts[2], length) != 0)
				continue;
			sizes->count = count;
			for (size_t row = 0; row < 3; row++)
				memcpy(sizes->size[row], first + row * count, count);
			return true;
		}
		cursor_bytes(&constants, length);
	}
	return false;
}

static bool skip_bytecode(struct cursor *bytecodes, const struct v8_bytecode_sizes *sizes)
{
	uint64_t opcode = cursor_le(bytecodes, 1);
	size_t row = 0;

	if (opcode < PREFIX_COUNT) {
		row = 1 + opcode % 2;
		opcode = cursor_le(bytecodes, 1);
	}
	return !bytecodes->failed && opcode < sizes->count && sizes->size[row][opcode] &&
	       cursor_bytes(bytecodes, sizes->size[row][opcode] - 1U);
}

/*
 * The table has the length of the prologue, and then that of each bytecode's instructions. It
 * must end with the bytecodes, which shows that it is theirs and that their sizes are right.
 */
bool v8_find_bytecode(struct cursor table, struct cursor bytecodes,
		      const struct v8_bytecode_sizes *sizes, uint64_t return_offset,
		      int64_t *bytecode_offset)
{
	const size_t total = bytecodes.left;
	uint64_t end = cursor_varint(&table);

	*bytecode_offset = V8_FUNCTION_ENTRY;
	while (table.left) {
		if (end < return_offset)
			*bytecode_offset = (int64_t)(total - bytecodes.left);
		end += cursor_varint(&table);
		if (!skip_bytecode(&bytecodes, sizes))
			return false;
	}
	return !table.failed && !bytecodes.left && end >= return_offset;
}
