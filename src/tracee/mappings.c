#include "tracee/mappings.h"

#include <sys/sysmacros.h>

enum field { START, END, PERMISSIONS, OFFSET, MAJOR, MINOR, INODE, FIELD_COUNT };

/* A line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_mapping(char *line, struct mapping *mapping)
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
	*mapping = (struct mapping){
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
		struct mapping mapping;

		if (!parse_mapping(strsep(&rest, "\n"), &mapping))
			continue;
		/* With lld, code may be mapped from offset 0 too, just after the headers. */
		if (!mapping.offset && mapping.inode &&
		    (mapping.inode != first.inode || mapping.start != first.end))
			first = mapping;
		mapping.header = mapping.inode == first.inode ? first.start : 0;
		GROW(mappings->items, mappings->capacity, mappings->count + 1);
		mappings->items[mappings->count++] = mapping;
	}
	return mappings->count;
}

void mappings_deinit(struct mappings *mappings)
{
	buffer_deinit(&mappings->text);
	free(mappings->items);
}

size_t mappings_position(const struct mappings *mappings, uint64_t address)
{
	size_t first = 0;

	for (size_t count = mappings->count; count;) {
		size_t half = count / 2;
		bool before = mappings->items[first + half].end <= address;

		first += before ? half + 1 : 0;
		count = before ? count - half - 1 : half;
	}
	return first;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	size_t index = mappings_position(mappings, address);

	return index < mappings->count && mappings->items[index].start <= address
		       ? &mappings->items[index]
		       : NULL;
}
