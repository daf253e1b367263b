#include "unwind/perf_map.h"

#include <ctype.h>

enum { MAX_LINE = 1 << 20 };

/* A number and the blanks after it. */
static bool take_hex(struct cursor *line, uint64_t *value)
{
	size_t digits = 0;

	if (line->left > 2 && line->next[0] == '0' && tolower(line->next[1]) == 'x')
		cursor_bytes(line, 2);
	for (*value = 0; line->left && isxdigit(*line->next); digits++) {
		int digit = tolower((int)cursor_le(line, 1));

		*value = *value << 4 | (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
	}
	if (!digits || digits > 16 || !line->left || !isblank(*line->next))
		return false;
	while (line->left && isblank(*line->next))
		cursor_bytes(line, 1);
	return true;
}

const char *perf_map_parse(struct perf_map *map, struct cursor *input, struct jit_codes *codes)
{
	for (const uint8_t *end; input->left && (end = memchr(input->next, '\n', input->left));) {
		struct cursor line = cursor_over(input->next, (size_t)(end - input->next));
		uint64_t start;
		uint64_t size;

		cursor_bytes(input, line.left + 1);
		if (!line.left)
			continue;
		if (!take_hex(&line, &start) || !take_hex(&line, &size)) {
			if (!map->good_lines)
				return "its lines are not START SIZE NAME";
			map->bad_lines++;
			continue;
		}
		map->good_lines++;
		if (line.left &&
		    !jit_codes_add(codes, start, size, (const char *)line.next, line.left, NULL))
			return "it names too much code";
	}
	return input->left > MAX_LINE ? "a line is too long" : NULL;
}
