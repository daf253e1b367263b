#include "tracee/mappings.h"

#include <sys/sysmacros.h>

enum field { START, END, PERMISSIONS, OFFSET, MAJOR, MINOR, INODE, FIELD_COUNT };

/* A line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_mapping(char *line, struct mapping *area)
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
	*area = (struct mapping){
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

bool mappings_read(struct mappings *mappings, pid_t tid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", tid);
	struct mapping first = {0};

	if (!buffer_read_file(&mappings->text, path))
		return false;
	for (char *rest = buffer_string(&mappings->text); rest;) {
		struct mapping area;

		if (!parse_mapping(strsep(&rest, "\n"), &area))
			continue;
		/* With lld, code may be mapped from offset 0 too, just after the headers. */
		if (!area.offset && area.inode &&
		    (area.inode != first.inode || area.start != first.end))
			first = area;
		area.header = area.inode == first.inode ? first.start : 0;
		GROW(mappings->items, mappings->capacity, mappings->count + 1);
		mappings->items[mappings->count++] = area;
	}
	return mappings->count;
}

void mappings_deinit(struct mappings *mappings)
{
	buffer_deinit(&mappings->text);
	free(mappings->items);
}

static int compare_with_mapping(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct mapping *area = element;

	return (address >= area->end) - (address < area->start);
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	if (!mappings->count)
		return NULL;
	return bsearch(&address, mappings->items, mappings->count, sizeof(struct mapping),
		       compare_with_mapping);
}
