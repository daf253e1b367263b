#include "base/areas.h"

#include <sys/sysmacros.h>

enum field { START, END, PERMISSIONS, OFFSET, MAJOR, MINOR, INODE, FIELD_COUNT };

/* A line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_area(char *line, struct area *area)
{
	static const char *const ends[FIELD_COUNT] = {"-", " ", " ", " ", ":", " ", " "};
	const char *fields[FIELD_COUNT];
	uint64_t numbers[FIELD_COUNT];

	for (size_t i = 0; i < FIELD_COUNT; i++) {
		fields[i] = strsep(&line, ends[i]);
		if (!line)
			return false;
		numbers[i] = strtoull(fields[i], NULL, i == INODE ? 10 : 16);
	}
	*area = (struct area){
		.start = numbers[START],
		.end = numbers[END],
		.offset = numbers[OFFSET],
		.device = makedev(numbers[MAJOR], numbers[MINOR]),
		.inode = numbers[INODE],
		.path = line + strspn(line, " "),
		.writable = strchr(fields[PERMISSIONS], 'w'),
		.executable = strchr(fields[PERMISSIONS], 'x'),
		.shared = !strchr(fields[PERMISSIONS], 'p'),
	};
	return true;
}

bool areas_read(struct areas *areas, pid_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", tid);
	struct area first = {0};

	if (!buffer_read_file(&areas->text, path))
		return false;
	for (char *rest = buffer_string(&areas->text); rest;) {
		struct area area;

		if (!parse_area(strsep(&rest, "\n"), &area))
			continue;
		/* With lld, code may be mapped from offset 0 too, just after the headers. */
		if (!area.offset && area.inode &&
		    (area.inode != first.inode || area.start != first.end))
			first = area;
		area.header = area.inode == first.inode ? first.start : 0;
		GROW(areas->items, areas->capacity, areas->count + 1);
		areas->items[areas->count++] = area;
	}
	return areas->count;
}

void areas_deinit(struct areas *areas)
{
	buffer_deinit(&areas->text);
	free(areas->items);
}

static int compare_with_area(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct area *area = element;

	return (address >= area->end) - (address < area->start);
}

const struct area *areas_find(const struct areas *areas, uint64_t address)
{
	if (!areas->count)
		return NULL;
	return bsearch(&address, areas->items, areas->count, sizeof(struct area),
		       compare_with_area);
}
