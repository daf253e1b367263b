/* Any bytes as the line table of a CPython code object, in each format. */
#include "unwind/interpreters/cpython_lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	uint32_t first_line = (uint32_t)cursor_le(&input, 4);
	uint64_t offset = cursor_le(&input, 2);

	for (enum line_table_format format = LINES_LNOTAB; format <= LINES_LOCATIONS; format++) {
		struct cursor table = input;
		uint32_t line = cpython_line(format, &table, first_line, offset);

		if (!table.left)
			continue;

		/* A proof holds only the bytes that were taken, so the rest must not matter. */
		AUTO_FREE uint8_t *other = xmalloc(input.left);
		struct cursor changed = cursor_over(other, input.left);

		for (size_t i = 0; i < input.left; i++)
			other[i] = i < input.left - table.left ? input.next[i] : ~input.next[i];
		if (cpython_line(format, &changed, first_line, offset) != line)
			abort();
	}
	return 0;
}
