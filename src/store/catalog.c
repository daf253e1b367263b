#include "store/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/input_file.h"
#include "base/match.h"
#include "store/parts.h"

enum {
	/* A file that stays open can be renamed by its writer while it is read. */
	MAX_OPEN_FILES = 64,
	SAMPLE_SIZE = 16,
	SILENT_PAUSES = 50,
	/* Writers that append to one file at once have their blocks mixed. */
	MAX_MIXED_RECORDINGS = 4096,
};

enum look { LOOKS_EMPTY, LOOKS_LIKE_TRACE, LOOKS_LIKE_TEXT, LOOKS_FOREIGN };

void pause_briefly(void)
{
	struct timespec pause = to_timespec(20 * MILLISECOND);

	nanosleep(&pause, NULL);
}

void pause_for_unseen_writer(const struct input *input, unsigned *pauses)
{
	if (++*pauses == SILENT_PAUSES)
		notice("waiting for %s to grow, but no writer can be seen; Ctrl-C ends the wait",
		       input->name);
	pause_briefly();
}

/* Takes over what opening `name` returned. NULL after printing why. */
static struct input *new_input(struct catalog *catalog, const char *name, int opened)
{
	bool standard = strcmp(name, "-") == 0;
	AUTO_CLOSE int fd = opened;
	struct stat status;

	if (standard)
		name = "standard input";
	if (fd < 0 || fstat(fd, &status) < 0) {
		notice("cannot read %s: %m; name a trace that iotrace -o NAME.bin wrote", name);
		return NULL;
	}
	if (isatty(fd)) {
		notice("%s is a terminal; name a trace, or pipe one in", name);
		return NULL;
	}
	if (!standard && !catalog->options->force && input_file_check_owner(name, &status) < 0)
		return NULL;

	struct input *input = NEW(struct input);
	off_t start = standard ? lseek(fd, 0, SEEK_CUR) : 0;

	*input = (struct input){.name = xstrdup(name),
				.fd = take_fd(&fd),
				.is_stream = !S_ISREG(status.st_mode),
				.device = status.st_dev,
				.inode = status.st_ino,
				.start = (uint64_t)MIN(MAX(start, 0), status.st_size),
				.size = (uint64_t)status.st_size};
	LL_PREPEND(catalog->inputs, input);
	return input;
}

static int take_a_look(struct scanner *scanner, enum look *look)
{
	const char *bytes;
	ssize_t size = scanner_peek(scanner, SAMPLE_SIZE, &bytes);
	ssize_t alike = 0;
	ssize_t printable = 0;

	if (size < 0)
		return -1;
	for (ssize_t i = 0; i < size; i++) {
		alike += i < BLOCK_MARKER_SIZE && bytes[i] == BLOCK_MARKER[i];
		printable +=
			(uint8_t)bytes[i] >= ' ' || strchr("\t\n\r\033", bytes[i] ? bytes[i] : ' ');
	}
	if (!size)
		*look = LOOKS_EMPTY;
	else if (alike >= MIN(size, BLOCK_MARKER_SIZE - 2))
		*look = LOOKS_LIKE_TRACE;
	else
		*look = printable == size ? LOOKS_LIKE_TEXT : LOOKS_FOREIGN;
	return 0;
}

/* Says why an input has no block. One bad file in a directory does not stop the others. */
static int explain(struct catalog *catalog, const struct input *input, enum look look, bool listed)
{
	const char *name = input->name;

	if (look == LOOKS_EMPTY)
		notice("%s is empty: nothing was recorded in it", name);
	else if (look == LOOKS_LIKE_TRACE)
		notice("%s is cut short or damaged, and has no whole block: all its events are missing",
		       name);
	else if (look == LOOKS_LIKE_TEXT)
		notice("%s is text, not a binary trace; read an strace log alone, or record with -o NAME.bin",
		       name);
	else
		notice("%s is not an iotrace trace; record one with -o NAME.bin", name);
	catalog->damaged = true;
	return listed || look == LOOKS_LIKE_TRACE ? 0 : -1;
}

static int add_stream(struct catalog *catalog, const struct input *input)
{
	CLEANUP(scanner_deinit) struct scanner scanner = {.input = input, .end = UINT64_MAX};
	enum look look;

	if (take_a_look(&scanner, &look) < 0)
		return -1;

	/* A device such as /dev/zero would be searched for ever. */
	struct stat status;
	bool endless = fstat(input->fd, &status) == 0 && S_ISCHR(status.st_mode);
	int found = look == LOOKS_LIKE_TEXT || endless ? 0 : scanner_next(&scanner);

	if (found <= 0)
		return found < 0 ? -1 : explain(catalog, input, look, false);
	scanner.block_size = 0;
	GROW(catalog->streams, catalog->stream_capacity, catalog->stream_count + 1);
	catalog->streams[catalog->stream_count++] = scanner;
	scanner.window = (struct buffer){0};
	return 0;
}

/* The extent, among those from `first` on, that this block continues. */
static struct extent *find_extent(const struct catalog *catalog, size_t first,
				  const struct block_header *header)
{
	size_t count = catalog->extent_count;

	if (header->flags & BLOCK_FIRST)
		return NULL;
	for (size_t i = count; i > first && count - i < MAX_MIXED_RECORDINGS; i--) {
		if (catalog->extents[i - 1].last.recording == header->recording)
			return &catalog->extents[i - 1];
	}
	return NULL;
}

static struct extent *new_extent(struct catalog *catalog, const struct scanner *scanner,
				 uint64_t start)
{
	size_t order = catalog->extent_count++;

	GROW(catalog->extents, catalog->extent_capacity, catalog->extent_count);
	catalog->extents[order] = (struct extent){
		.input = scanner->input, .start = start, .first = scanner->header, .order = order};
	return &catalog->extents[order];
}

/* Returns 1 if the file has blocks. */
static int index_file(struct catalog *catalog, struct scanner *scanner)
{
	size_t first = catalog->extent_count;
	struct extent *last = NULL;
	int found;

	while ((found = scanner_skim(scanner)) > 0) {
		struct extent *extent = find_extent(catalog, first, &scanner->header);
		uint64_t start = scanner->offset - scanner->skipped;

		/* Damage counts against the previous recording, unless it hid a new start. */
		if (last && (extent || scanner->header.flags & BLOCK_FIRST))
			start = last->end = scanner->offset;
		if (!extent && catalog->extent_count == LIMIT_PARTS)
			return fail("cannot read more than %u parts at once; name fewer traces",
				    LIMIT_PARTS);
		last = extent ? extent : new_extent(catalog, scanner, start);
		last->last = scanner->header;
		last->end = scanner->offset + scanner->block_size;
		scanner->skipped = 0;
	}
	if (found < 0 || !last)
		return found;
	last->end = scanner->offset;
	last->ends_file = true;
	return 1;
}

static int add_file(struct catalog *catalog, struct input *input, bool listed)
{
	for (unsigned pauses = 0;;) {
		CLEANUP(scanner_deinit)
		struct scanner scanner = {
			.input = input, .offset = input->start, .end = input->size};
		struct stat status;
		enum look look;
		int found = take_a_look(&scanner, &look) < 0 ? -1 : index_file(catalog, &scanner);

		if (found) {
			catalog->total_size += input->size - input->start;
			return MIN(found, 0);
		}
		if (!catalog->options->follow || look > LOOKS_LIKE_TRACE)
			return explain(catalog, input, look, listed);
		pause_for_unseen_writer(input, &pauses);
		if (fstat(input->fd, &status) < 0 || !status.st_nlink)
			return explain(catalog, input, look, listed);
		input->size = MAX((uint64_t)status.st_size, input->start);
	}
}

/* A follower needs each live file open, to see its writer and to go on when that renames it. */
static size_t open_limit(const struct catalog *catalog)
{
	return catalog->options->follow ? (size_t)getdtablesize() / 2 : MAX_OPEN_FILES;
}

static int open_input(const struct read_options *options, const char *name)
{
	if (name == options->held_name && options->held_fd >= 0)
		return fcntl(options->held_fd, F_DUPFD_CLOEXEC, 3);
	return input_file_open(name);
}

/* Returns 1, or 0 for a listed file that has gone since, as a rotating writer's do. */
static int add_input(struct catalog *catalog, const char *name, bool listed)
{
	bool standard = strcmp(name, "-") == 0;
	int fd = open_input(catalog->options, name);

	if (fd < 0 && errno == ENOENT && listed)
		return 0;

	struct input *input = new_input(catalog, name, fd);

	if (!input ||
	    (input->is_stream ? add_stream(catalog, input) : add_file(catalog, input, listed)) < 0)
		return -1;
	if (!input->is_stream && !standard && ++catalog->open_count > open_limit(catalog))
		close_fd(&input->fd);
	return 1;
}

static bool is_listed_trace(const char *path)
{
	struct stat status;

	return !has_suffix(path, ".old") && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	       (has_suffix(path, ".bin") || has_suffix(path, ".iot") || file_has_marker(path));
}

static const struct input *input_at(const struct catalog *catalog, const char *path)
{
	struct stat status;

	if (!stat_output(path, &status))
		return NULL;
	for (const struct input *input = catalog->inputs; input; input = input->next)
		if (input->device == status.st_dev && input->inode == status.st_ino)
			return input;
	return NULL;
}

/*
 * Returns how many traces it added. A writer may rotate between the listing and the
 * opening of its live file. So when listing `again`, it adds the parts that have
 * appeared, up to the one that was opened under the live name.
 */
static int add_listed(struct catalog *catalog, const char *name, bool again)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(name, &entries, NULL, versionsort);
	bool done = false;
	int added = 0;

	if (count < 0)
		return fail("cannot read %s: %m; check its permissions", name);
	for (int i = 0; i < count; i++) {
		AUTO_FREE struct dirent *entry = entries[i];
		AUTO_FREE char *path =
			xasprintf("%s%s%s", name, has_suffix(name, "/") ? "" : "/", entry->d_name);

		if (done || added < 0 || !is_listed_trace(path))
			continue;

		const struct input *known = again ? input_at(catalog, path) : NULL;

		if (known) {
			done = strcmp(known->name, path) != 0;
		} else if (!again || strstr(entry->d_name, ".part")) {
			int result = add_input(catalog, path, true);

			added = result < 0 ? -1 : added + result;
		}
	}
	return added;
}

static int add_directory(struct catalog *catalog, const char *name)
{
	/* Some file systems keep times in steps of two seconds. */
	time_t lately = time(NULL) - 2;
	int added = add_listed(catalog, name, false);
	struct stat status;
	bool may_have_changed =
		catalog->options->follow || (stat(name, &status) == 0 && status.st_mtime >= lately);
	int later = added >= 0 && may_have_changed ? add_listed(catalog, name, true) : 0;

	if (!added && !later)
		return fail("the directory %s holds no traces; record into it with -o DIR/NAME.bin",
			    name);
	return added < 0 || later < 0 ? -1 : 0;
}

int catalog_add(struct catalog *catalog, const char *name)
{
	struct stat status;

	if (strcmp(name, "-") != 0 && stat(name, &status) == 0 && S_ISDIR(status.st_mode))
		return add_directory(catalog, name);
	return add_input(catalog, name, false) < 0 ? -1 : 0;
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left;
	const struct extent *b = right;

	if (a->first.recording != b->first.recording)
		return a->first.recording < b->first.recording ? -1 : 1;
	if (a->first.sequence != b->first.sequence)
		return a->first.sequence < b->first.sequence ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

void catalog_link(struct catalog *catalog)
{
	struct extent *extents = catalog->extents;
	size_t open = 0; /* the first extent that may still lack its `next` */

	if (!extents)
		return;
	qsort(extents, catalog->extent_count, sizeof(*extents), compare_extents);
	/* Extents that overlap are copies, and each is read as a recording of its own. */
	for (size_t i = 0; i < catalog->extent_count; i++) {
		if (extents[open].first.recording != extents[i].first.recording)
			open = i;
		if (open < i && extents[open].last.sequence < extents[i].first.sequence) {
			extents[open++].next = &extents[i];
			extents[i].continues = true;
		}
	}
}

bool catalog_has(const struct catalog *catalog, const char *path)
{
	return input_at(catalog, path);
}

void catalog_deinit(struct catalog *catalog)
{
	while (catalog->inputs) {
		AUTO_FREE struct input *input = catalog->inputs;

		catalog->inputs = input->next;
		close_fd(&input->fd);
		free(input->name);
	}
	for (size_t i = 0; i < catalog->stream_count; i++)
		scanner_deinit(&catalog->streams[i]);
	free(catalog->streams);
	free(catalog->extents);
}
