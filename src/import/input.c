#include "import/input.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/error.h"

enum { READ_SIZE = 32 << 10, SEARCH_STEP = 512 };

static void read_more(struct log_input *input)
{
	struct buffer *window = &input->window;

	/* Moving no more than was consumed keeps the cost linear. */
	if (input->start && input->start >= window->size / 2) {
		window->size -= input->start;
		memmove(window->data, window->data + input->start, window->size);
		input->start = 0;
	}

	ssize_t got =
		TEMP_FAILURE_RETRY(read(input->fd, buffer_reserve(window, READ_SIZE), READ_SIZE));

	if (got < 0)
		notice("cannot read %s: %m; check the file", input->name);
	input->failed = got < 0;
	input->ended = got <= 0;
	window->size += (size_t)MAX(got, 0);
}

/* strace escapes a carriage return, so a bare one ends a line too, as after a progress bar. */
static const char *find_ending(const char *at, const char *end)
{
	for (size_t size; at < end; at += size) {
		size = MIN((size_t)(end - at), (size_t)SEARCH_STEP);

		const char *newline = memchr(at, '\n', size);
		const char *carriage = memchr(at, '\r', newline ? (size_t)(newline - at) : size);

		if (carriage || newline)
			return carriage ? carriage : newline;
	}
	return NULL;
}

/* Returns the size of the line that begins `ahead` bytes on, with its newline; 0 if none. */
static size_t find_line(struct log_input *input, size_t ahead, struct span *line)
{
	for (size_t searched = 0; !input->failed; read_more(input)) {
		struct span rest = span_of(&input->window);

		rest.at += input->start + ahead;

		const char *newline = find_ending(rest.at + searched, rest.end);

		*line = (struct span){rest.at, newline ? newline : rest.end};
		searched = span_size(*line);
		if (searched > LOG_LINE_LIMIT) {
			notice("%s has a line of more than %d MiB; run strace with a smaller -s",
			       input->name, LOG_LINE_LIMIT >> 20);
			input->failed = true;
			return 0;
		}
		if (newline || input->ended) {
			rest.at = line->end;
			return searched + (span_starts(rest, "\r\n") ? 2 : newline != NULL);
		}
	}
	return 0;
}

bool log_input_take(struct log_input *input, struct span *line)
{
	size_t size = find_line(input, 0, line);

	if (!size)
		return false;
	input->start += size;
	input->bytes += size;
	input->lines++;
	return true;
}

bool log_input_peek(struct log_input *input, size_t *ahead, struct span *line)
{
	size_t size = *ahead < LOG_LOOK_AHEAD ? find_line(input, *ahead, line) : 0;

	*ahead += size;
	return size;
}

void log_input_close(struct log_input *input)
{
	close_fd(&input->fd);
	buffer_deinit(&input->window);
	input->window = (struct buffer){0};
	input->start = 0;
	input->ended = false;
}
