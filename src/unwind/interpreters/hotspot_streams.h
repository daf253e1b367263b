/* HotSpot's two compressed tables: a method's lines, and the scopes of compiled code. */
#pragma once

#include "base/cursor.h"

/* From Java 20 on, a number never holds a zero byte: each of its bytes is stored plus one. */
enum hotspot_coding { HOTSPOT_PLAIN_BYTES, HOTSPOT_NO_ZERO_BYTES };

/* The most that hotspot_parse_scope() reads. */
enum { HOTSPOT_SCOPE_BYTES = 15 };

/* One method's part in a place in compiled code. */
struct hotspot_scope {
	uint32_t caller; /* the offset of the scope that it is inlined into, or 0 */
	uint32_t method; /* an index into the code's metadata, from 0 */
	uint32_t bci;	 /* the bytecode's offset in the method */
};

/* The line of the bytecode at offset `bci`; 0 if the table has none, or is damaged. */
uint32_t hotspot_parse_line(struct cursor table, enum hotspot_coding coding, uint32_t bci);
/* The size of the line table at the start of these bytes; 0 if it does not end in them. */
size_t hotspot_line_table_size(struct cursor bytes, enum hotspot_coding coding);

/* Parses the scope at `offset`, whose bytes these are. Its caller is sure to lie before it. */
bool hotspot_parse_scope(struct cursor bytes, enum hotspot_coding coding, uint32_t offset,
			 struct hotspot_scope *scope);
