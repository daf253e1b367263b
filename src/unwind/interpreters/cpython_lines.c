#include "unwind/interpreters/cpython_lines.h"

enum { INSTRUCTION_SIZE = 2, RANGE_WITHOUT_LINE = -128 };

/* The kinds of entry in a table of locations. Lower ones stay on their line. */
enum { KIND_ONE_LINE = 10, KIND_NO_COLUMNS = 13, KIND_LONG = 14, KIND_NO_LOCATION = 15 };

/* Pairs of steps, in bytes and lines, from the start of one line to the start of the next. */
static int64_t search_lnotab(struct cursor *table, int64_t line, uint64_t offset)
{
	for (uint64_t start = 0; table->left >= 2;) {
		start += cursor_le(table, 1);
		if (start > offset)
			break;
		line += (int8_t)cursor_le(table, 1);
	}
	return line;
}

/* Pairs of a range's length and the step to its line. */
static int64_t search_ranges(struct cursor *table, int64_t line, uint64_t offset)
{
	for (uint64_t end = 0; table->left >= 2;) {
		end += cursor_le(table, 1);

		int8_t step = (int8_t)cursor_le(table, 1);

		if (step != RANGE_WITHOUT_LINE)
			line += step;
		if (end > offset)
			return step == RANGE_WITHOUT_LINE ? 0 : line;
	}
	return 0;
}

/* Six bits to a byte, lowest first; the seventh says that more follow. The sign is the lowest bit.
 */
static int64_t read_step(struct cursor *table)
{
	uint64_t value = 0;
	uint64_t byte = 0x40;

	for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor_le(table, 1);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only an entry's first byte has its top bit set. It holds the kind, and a count of instructions.
 */
static int64_t search_locations(struct cursor *table, int64_t line, uint64_t offset)
{
	for (uint64_t end = 0; table->left;) {
		uint64_t first = cursor_le(table, 1);
		int kind = (int)(first >> 3 & 15);

		if (!(first & 0x80))
			continue;
		end += ((first & 7) + 1) * INSTRUCTION_SIZE;
		if (kind == KIND_NO_COLUMNS || kind == KIND_LONG)
			line += read_step(table);
		else if (kind >= KIND_ONE_LINE && kind < KIND_NO_COLUMNS)
			line += kind - KIND_ONE_LINE;
		if (end > offset)
			return kind == KIND_NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t cpython_line(enum line_table_format format, struct cursor *table, uint32_t first_line,
		      uint64_t offset)
{
	int64_t line = format == LINES_LNOTAB	? search_lnotab(table, first_line, offset)
		       : format == LINES_RANGES ? search_ranges(table, first_line, offset)
						: search_locations(table, first_line, offset);

	return !table->failed && line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
