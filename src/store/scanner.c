#include "store/scanner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crc32.h"
#include "base/error.h"

enum { SEARCH_SIZE = 64 << 10, READ_AHEAD = 4 << 10, WAIT_MILLISECONDS = 500 };

static int cannot_read(const struct input *input)
{
	return fail("cannot read %s: %m; check the file, or read a copy", input->name);
}

static int reopen(const struct input *input)
{
	AUTO_CLOSE int fd = open(input->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return cannot_read(input);
	if (status.st_dev != input->device || status.st_ino != input->inode)
		return fail("%s was replaced while it was being read; read a copy", input->name);
	return take_fd(&fd);
}

static int wait_for_more(const struct scanner *scanner)
{
	return scanner->wait ? scanner->wait(scanner->context) : 0;
}

static ssize_t read_file(const struct scanner *scanner, char *to, size_t size, uint64_t offset)
{
	const struct input *input = scanner->input;
	AUTO_CLOSE int own = -1;

	if (input->fd < 0 && (own = reopen(input)) < 0)
		return -1;
	for (int again = 1;; again = wait_for_more(scanner)) {
		if (again <= 0)
			return again;

		ssize_t done = TEMP_FAILURE_RETRY(
			pread(own < 0 ? input->fd : own, to, size, (off_t)offset));

		if (done)
			return done < 0 ? cannot_read(input) : done;
	}
}

static ssize_t read_stream(const struct scanner *scanner, char *to, size_t size)
{
	struct pollfd readable = {.fd = scanner->input->fd, .events = POLLIN};

	for (;;) {
		int ready = poll(&readable, 1, 0);

		if (ready == 0 && scanner->wait) {
			int again = wait_for_more(scanner);

			if (again <= 0)
				return again;
		}
		/* With a limit, since a signal that ends the wait may come just before it. */
		if (ready == 0 && (ready = poll(&readable, 1, WAIT_MILLISECONDS)) == 0)
			continue;

		ssize_t done = ready > 0 ? read(readable.fd, to, size) : -1;

		if (done >= 0)
			return done;
		if (errno != EINTR && errno != EAGAIN)
			return cannot_read(scanner->input);
	}
}

static size_t held(const struct scanner *scanner)
{
	uint64_t passed = scanner->offset - scanner->window_offset;

	return passed < scanner->window.size ? scanner->window.size - passed : 0;
}

static int fill(struct scanner *scanner, size_t size)
{
	struct buffer *window = &scanner->window;
	size_t kept = held(scanner);

	/* Only when it frees as much as it moves, or a search would take quadratic time. */
	if (kept <= window->size - kept) {
		if (kept)
			memmove(window->data, window->data + window->size - kept, kept);
		window->size = kept;
		scanner->window_offset = scanner->offset;
	}
	size += window->size - kept;
	while (window->size < size) {
		/* In steps, so that a forged size cannot allocate more than the input has. */
		size_t room = MIN(MAX(size - window->size, (size_t)READ_AHEAD), (size_t)1 << 20);
		char *to = buffer_reserve(window, room);
		ssize_t done = scanner->input->is_stream
				       ? read_stream(scanner, to, room)
				       : read_file(scanner, to, room,
						   scanner->window_offset + window->size);

		if (done <= 0) {
			scanner->end = scanner->window_offset + window->size;
			return (int)done;
		}
		window->size += (size_t)done;
	}
	return 0;
}

ssize_t scanner_peek(struct scanner *scanner, size_t size, const char **bytes)
{
	size = MIN(size, scanner->end - scanner->offset);
	if (held(scanner) < size && fill(scanner, size) < 0)
		return -1;
	size = MIN(size, held(scanner));
	*bytes = size ? scanner->window.data + (scanner->offset - scanner->window_offset) : "";
	return (ssize_t)size;
}

/* Moves at least one byte on, to where a marker may begin. */
static int search(struct scanner *scanner)
{
	const char *bytes;

	/* Reading ahead in a growing file or a pipe would block. */
	if (scanner->end != UINT64_MAX && held(scanner) < 2 * BLOCK_HEADER_SIZE &&
	    scanner_peek(scanner, SEARCH_SIZE, &bytes) < 0)
		return -1;

	ssize_t size = scanner_peek(scanner, held(scanner), &bytes);

	if (size <= 0)
		return (int)size;

	const char *found = memchr(bytes + 1, BLOCK_MARKER[0], (size_t)size - 1);
	size_t step = found ? (size_t)(found - bytes) : (size_t)size;

	scanner->offset += step;
	scanner->skipped += step;
	return 0;
}

/* 1 if the recording's next block begins where the header says that this one ends. */
static int is_followed(const struct scanner *scanner, uint64_t size)
{
	char bytes[BLOCK_HEADER_SIZE];
	struct block_header next;

	if (scanner->offset + size + sizeof(bytes) > scanner->end)
		return 0;

	ssize_t done = read_file(scanner, bytes, sizeof(bytes), scanner->offset + size);

	if (done < 0)
		return -1;
	return done == sizeof(bytes) && block_parse_header(bytes, &next) &&
	       next.recording == scanner->header.recording &&
	       next.sequence == scanner->header.sequence + 1;
}

/* 1 if the payload that goes with the header is there. */
static int check_payload(struct scanner *scanner, bool skim)
{
	const struct block_header *header = &scanner->header;
	size_t size = BLOCK_HEADER_SIZE + (size_t)header->size;
	const char *bytes = "";

	if (header->version > FORMAT_VERSION)
		return fail(
			"%s has trace format version %u, and this iotrace reads up to %u; install a newer iotrace",
			scanner->input->name, header->version, FORMAT_VERSION);
	if (header->size > LIMIT_BLOCK || (uint64_t)header->origin >= LIMIT_TIME)
		return fail(
			"%s has a block that is past the limits of the trace format; it was not written by iotrace",
			scanner->input->name);

	int followed = skim ? is_followed(scanner, size) : 0;

	if (followed)
		return followed;
	if (scanner->offset + size > scanner->end)
		return 0;

	ssize_t got = scanner_peek(scanner, size, &bytes);

	if (got < (ssize_t)size)
		return got < 0 ? -1 : 0;
	scanner->payload = bytes + BLOCK_HEADER_SIZE;
	/* No payload holds a marker. Looking first keeps a file full of headers quick. */
	return !memmem(scanner->payload, header->size, BLOCK_MARKER, BLOCK_MARKER_SIZE) &&
	       crc32_of(scanner->payload, header->size) == header->checksum;
}

static int scan(struct scanner *scanner, bool skim)
{
	scanner->offset += scanner->block_size;
	scanner->block_size = 0;
	for (;;) {
		const char *bytes;
		ssize_t size = scanner_peek(scanner, BLOCK_HEADER_SIZE, &bytes);

		if (size <= 0)
			return (int)size;
		if (size == BLOCK_HEADER_SIZE && block_parse_header(bytes, &scanner->header)) {
			int found = check_payload(scanner, skim);

			if (found > 0)
				scanner->block_size = BLOCK_HEADER_SIZE + scanner->header.size;
			if (found)
				return found;
		}
		if (search(scanner) < 0)
			return -1;
	}
}

int scanner_next(struct scanner *scanner)
{
	return scan(scanner, false);
}

int scanner_skim(struct scanner *scanner)
{
	return scan(scanner, true);
}

void scanner_trim(struct scanner *scanner)
{
	if (!scanner->input->is_stream)
		buffer_deinit(&scanner->window);
}

void scanner_deinit(struct scanner *scanner)
{
	buffer_deinit(&scanner->window);
}
