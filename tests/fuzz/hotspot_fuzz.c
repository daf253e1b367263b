/* HotSpot's line tables and scopes. The first two bytes are a bytecode's or a scope's offset. */
#include "unwind/interpreters/hotspot_streams.h"

/* A table gives the same line with and without what follows it. */
static void read_lines(struct cursor bytes, enum hotspot_coding coding, uint32_t bci)
{
	size_t size = hotspot_line_table_size(bytes, coding);
	uint32_t line = hotspot_parse_line(bytes, coding, bci);

	if (size > bytes.left || line > UINT16_MAX ||
	    (size && hotspot_parse_line(cursor_over(bytes.next, size), coding, bci) != line))
		abort();
}

/* The chain of callers ends, and no scope is longer than promised. */
static void read_scopes(struct cursor bytes, enum hotspot_coding coding, uint32_t offset)
{
	for (struct hotspot_scope scope, cut; offset && offset < bytes.left;
	     offset = scope.caller) {
		struct cursor rest = cursor_over(bytes.next + offset, bytes.left - offset);

		if (!hotspot_parse_scope(rest, coding, offset, &scope))
			return;
		rest.left = MIN(rest.left, (size_t)HOTSPOT_SCOPE_BYTES);
		if (scope.caller >= offset || !hotspot_parse_scope(rest, coding, offset, &cut) ||
		    memcmp(&scope, &cut, sizeof(scope)) != 0)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor bytes = cursor_over(data, size);
	uint32_t offset = (uint32_t)cursor_le(&bytes, 2);

	for (int coding = HOTSPOT_PLAIN_BYTES; coding <= HOTSPOT_NO_ZERO_BYTES; coding++) {
		read_lines(bytes, coding, offset);
		read_scopes(bytes, coding, offset);
	}
	return 0;
}
