#include "store/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"

/* With its dot; empty if there is none. */
static const char *extension(const char *path)
{
	const char *base = last_component(path);
	const char *dot = strrchr(base, '.');

	return dot && dot != base ? dot : base + strlen(base);
}

static char *part_path(const char *path, unsigned long number)
{
	const char *end = extension(path);

	return xasprintf("%.*s.part%06lu%s", (int)(end - path), path, number, end);
}

/* The number in a directory entry's name if it is one of the trace's parts, or else 0. */
static unsigned long part_number(const char *path, const char *entry)
{
	const char *base = last_component(path);
	size_t stem = (size_t)(extension(path) - base);

	if (strncmp(entry, base, stem) != 0 || !has_prefix(entry + stem, ".part"))
		return 0;

	unsigned long number = strtoul(entry + stem + 5, NULL, 10);
	AUTO_FREE char *expected = part_path(base, number);

	return number <= UINT32_MAX && strcmp(entry, expected) == 0 ? number : 0;
}

/* The name that the writer was given, from that name or from a finished part's. */
static char *live_path(const char *path)
{
	for (const char *mark = last_component(path); (mark = strstr(mark, ".part")); mark++) {
		const char *digits = mark + strlen(".part");
		AUTO_FREE char *live = xasprintf("%.*s%s", (int)(mark - path), path,
						 digits + strspn(digits, "0123456789"));

		if (part_number(live, last_component(path)))
			return TAKE(live);
	}
	return xstrdup(path);
}

/* The numbers of the parts that exist, ending with 0. */
static unsigned long *list_parts(const char *path)
{
	AUTO_FREE char *name = xasprintf("%.*s.", (int)(last_component(path) - path), path);
	DIR *directory = opendir(name);
	unsigned long *numbers = NULL;
	size_t count = 0;
	size_t capacity = 0;

	GROW(numbers, capacity, 1);
	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		GROW(numbers, capacity, count + 2);
		numbers[count] = part_number(path, entry->d_name);
		count += numbers[count] != 0;
	}
	if (directory)
		closedir(directory);
	return numbers;
}

static int move(const char *from, const char *to)
{
	if (rename(from, to) < 0)
		return fail("cannot rename %s to %s: %m; choose another place with -o", from, to);
	return 0;
}

int parts_init(struct parts *parts, const char *name, unsigned keep, bool append)
{
	*parts = (struct parts){.path = realpath(name, NULL), .next = 1, .keep = keep};
	if (!parts->path)
		return fail("cannot find %s: %m; choose another place with -o", name);

	AUTO_FREE unsigned long *numbers = list_parts(parts->path);

	for (const unsigned long *number = numbers; *number; number++) {
		AUTO_FREE char *path = part_path(parts->path, *number);
		AUTO_FREE char *old = xasprintf("%s.old", path);

		if (append || !file_has_marker(path))
			parts->next = MAX(parts->next, *number + 1);
		else if (move(path, old) < 0)
			return -1;
	}
	parts->oldest = parts->next;
	return 0;
}

bool parts_would_displace(const char *name, bool (*test)(const void *context, const char *path),
			  const void *context)
{
	AUTO_FREE char *live = realpath(name, NULL) ?: xstrdup(name);
	AUTO_FREE unsigned long *numbers = list_parts(live);

	for (const unsigned long *number = numbers;; number++) {
		AUTO_FREE char *path = *number ? part_path(live, *number) : xstrdup(live);
		AUTO_FREE char *old = xasprintf("%s.old", path);

		if (file_has_marker(path) && (test(context, path) || test(context, old)))
			return true;
		if (!*number)
			return false;
	}
}

int parts_retire(struct parts *parts)
{
	AUTO_FREE char *path = part_path(parts->path, parts->next++);

	/* Someone may have moved the part away and then asked for a new one, as logrotate does. */
	if (access(parts->path, F_OK) == 0 && move(parts->path, path) < 0)
		return -1;
	while (parts->keep && parts->next - parts->oldest >= parts->keep) {
		AUTO_FREE char *dropped = part_path(parts->path, parts->oldest++);

		if (unlink(dropped) < 0 && errno != ENOENT)
			notice("cannot delete %s: %m; the trace will outgrow --keep", dropped);
	}
	return 0;
}

void parts_deinit(struct parts *parts)
{
	free(TAKE(parts->path));
}

/* Opens a file and reads its first `size` bytes. -1 if it has none. */
static int read_start(const char *path, void *bytes, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	return fd >= 0 && pread(fd, bytes, size, 0) == (ssize_t)size ? take_fd(&fd) : -1;
}

bool file_has_marker(const char *path)
{
	char start[BLOCK_MARKER_SIZE];
	AUTO_CLOSE int fd = read_start(path, start, sizeof(start));

	return fd >= 0 && memcmp(start, BLOCK_MARKER, sizeof(start)) == 0;
}

struct part_search {
	uint64_t recording;
	uint32_t wanted, found; /* sequence numbers */
	int fd;
};

static void consider(struct part_search *search, const char *path)
{
	char start[BLOCK_HEADER_SIZE];
	AUTO_CLOSE int fd = read_start(path, start, sizeof(start));
	struct block_header header;

	if (fd < 0 || !block_parse_header(start, &header) ||
	    header.recording != search->recording || header.sequence < search->wanted ||
	    header.sequence >= search->found)
		return;
	close_fd(&search->fd);
	search->fd = take_fd(&fd);
	search->found = header.sequence;
}

int parts_open_next(const char *known, uint64_t recording, uint32_t sequence)
{
	AUTO_FREE char *name = live_path(known);
	struct part_search search = {recording, sequence, UINT32_MAX, -1};

	/* The live part comes first: all before it are then sure to be in the listing. */
	consider(&search, name);

	AUTO_FREE unsigned long *numbers = list_parts(name);

	for (size_t i = 0; numbers[i] && search.found != sequence; i++) {
		AUTO_FREE char *path = part_path(name, numbers[i]);

		consider(&search, path);
	}
	return search.fd;
}

/* Each recording locks its own byte, far past the end, since several may append to one file. */
static struct flock lock_of(uint64_t recording, short type)
{
	return (struct flock){
		.l_type = type, .l_start = INT64_MAX - 1 - (uint32_t)recording, .l_len = 1};
}

void mark_being_written(int fd, uint64_t recording)
{
	struct flock lock = lock_of(recording, F_WRLCK);

	/* Without the lock, a reader cannot see the writer die, and says so. */
	(void)fcntl(fd, F_OFD_SETLK, &lock);
}

bool is_being_written(int fd, uint64_t recording)
{
	struct flock lock = lock_of(recording, F_RDLCK);

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
