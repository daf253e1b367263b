/* From an instruction of a CPython code object to its line. The table is untrusted. */
#pragma once

#include "base/cursor.h"

enum line_table_format {
	LINES_LNOTAB,	 /* 3.9 */
	LINES_RANGES,	 /* 3.10 */
	LINES_LOCATIONS, /* from 3.11 */
};

/*
 * The line of the instruction `offset` bytes into the code, or 0 if it has none. The cursor is left
 * after the last byte that the answer depends on.
 */
uint32_t cpython_line(enum line_table_format format, struct cursor *table, uint32_t first_line,
		      uint64_t offset);
