#include "unwind/interpreters/hotspot_streams.h"

enum { NUMBER_BYTES = 5, FIRST_CONTINUING_BYTE = 192, BITS_PER_BYTE = 6, LONG_ENTRY = 0xff };

struct line_entry {
	uint32_t bci, line;
};

static uint32_t parse_number(struct cursor *cursor, enum hotspot_coding coding)
{
	uint32_t lowest = coding == HOTSPOT_NO_ZERO_BYTES;
	uint32_t sum = 0;

	for (unsigned i = 0; i < NUMBER_BYTES; i++) {
		uint32_t byte = (uint32_t)cursor_le(cursor, 1);

		if (byte < lowest)
			cursor_fail(cursor);
		sum += (byte - lowest) << (BITS_PER_BYTE * i);
		if (byte < FIRST_CONTINUING_BYTE)
			break;
	}
	return sum;
}

/* Each entry holds the differences from the one before: both in one byte if they are small. */
static bool next_entry(struct cursor *table, enum hotspot_coding coding, struct line_entry *entry)
{
	uint32_t byte = (uint32_t)cursor_le(table, 1);

	if (byte == LONG_ENTRY) {
		entry->bci += (uint32_t)unzigzag(parse_number(table, coding));
		entry->line += (uint32_t)unzigzag(parse_number(table, coding));
	} else {
		entry->bci += byte >> 3;
		entry->line += byte & 7;
	}
	return byte && !table->failed;
}

/* The entries are in no order. Among equals, this picks the one that a Java stack trace shows. */
uint32_t hotspot_parse_line(struct cursor table, enum hotspot_coding coding, uint32_t bci)
{
	struct line_entry entry = {0}, best = {0};

	while (next_entry(&table, coding, &entry)) {
		/* A class file has 16 bits for each. */
		if (entry.bci > UINT16_MAX || entry.line > UINT16_MAX)
			return 0;
		if (entry.bci == bci)
			return entry.line;
		if (entry.bci < bci && entry.bci >= best.bci)
			best = entry;
	}
	return table.failed ? 0 : best.line;
}

size_t hotspot_line_table_size(struct cursor bytes, enum hotspot_coding coding)
{
	struct line_entry entry = {0};
	size_t size = bytes.left;

	while (next_entry(&bytes, coding, &entry))
		continue;
	return bytes.failed ? 0 : size - bytes.left;
}

bool hotspot_parse_scope(struct cursor bytes, enum hotspot_coding coding, uint32_t offset,
			 struct hotspot_scope *scope)
{
	uint32_t caller = parse_number(&bytes, coding);
	uint32_t method = parse_number(&bytes, coding);
	uint32_t bci = parse_number(&bytes, coding);

	/* Both count from 1. A bci of 0 is the method's entry, where it takes its lock. */
	*scope = (struct hotspot_scope){caller, method - 1, bci ? bci - 1 : 0};
	return !bytes.failed && method && caller < offset;
}
