#include "print/printer.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "base/escape.h"

static const char digits[] = "0123456789abcdef";

struct printer printer_for(struct buffer *out, const struct event *event,
			   const struct print_options *options, bool json)
{
	return (struct printer){
		.out = out,
		.options = options,
		.event = event,
		.json = json,
		.verbose = json || options->verbose,
		.limit = MIN(options->string_limit, event->run->string_limit),
	};
}

/* How many elements of a list are shown without -v. */
static size_t list_limit(const struct printer *printer)
{
	return printer->options->as_strace ? printer->limit : element_limit(printer->limit);
}

bool put_item(struct printer *printer, size_t index)
{
	if (index)
		put(printer, printer->json ? "," : ", ");
	printer->key = NULL;
	if (printer->verbose || index < list_limit(printer))
		return true;
	put(printer, "...");
	return false;
}

void put_unreadable_rest(struct printer *printer, size_t count, uint64_t wanted)
{
	bool is_shortened = !printer->verbose && count > list_limit(printer);

	if (count < wanted && printer->event->call.error == EFAULT && !is_shortened &&
	    put_item(printer, count))
		put(printer, printer->json ? "null" : "... /* unreadable */");
}

void put_color(struct printer *printer, enum color color)
{
	static const char *const codes[] = {
		[COLOR_OFF] = "\033[0m",    [COLOR_CALL] = "\033[1m",  [COLOR_PATH] = "\033[36m",
		[COLOR_ERROR] = "\033[31m", [COLOR_NOTE] = "\033[33m", [COLOR_FAINT] = "\033[2m",
	};

	if (printer->colored) {
		put(printer, codes[color]);
		printer->hidden += strlen(codes[color]);
	}
}

void put_word(struct printer *printer, const char *word)
{
	put_quote(printer);
	put(printer, word);
	put_quote(printer);
}

void put_padded(struct printer *printer, uint64_t value, unsigned base, size_t width, char fill)
{
	char text[24];
	size_t start = sizeof(text);

	do {
		/* Dividing by a constant is much faster, and nearly every use is decimal. */
		uint64_t rest = base == 10 ? value / 10 : value / base;

		text[--start] = digits[value - rest * base];
		value = rest;
	} while (value);
	while (start && sizeof(text) - start < width)
		text[--start] = fill;
	buffer_put(printer->out, text + start, sizeof(text) - start);
}

void put_hex(struct printer *printer, uint64_t value)
{
	put_quote(printer);
	buffer_put_hex(printer->out, value);
	put_quote(printer);
}

void put_address(struct printer *printer, uint64_t address)
{
	if (address)
		put_hex(printer, address);
	else
		put(printer, printer->json ? "null" : "NULL");
}

void put_pointer(struct printer *printer, uint64_t address)
{
	/* An object, so that JSON cannot mistake it for the string that it points to. */
	bool wrapped = printer->json && address;

	if (wrapped)
		put(printer, "{\"address\":");
	put_address(printer, address);
	if (wrapped)
		put(printer, "}");
}

static bool is_printable(uint8_t byte)
{
	return byte >= ' ' && byte < 0x7f;
}

static bool is_space(uint8_t byte)
{
	return byte >= '\t' && byte <= '\r';
}

static bool wants_hex(const struct printer *printer, const uint8_t *data, size_t size)
{
	if (printer->options->hex_level != 1)
		return printer->options->hex_level;
	for (size_t i = 0; i < size; i++)
		if (!is_printable(data[i]) && !is_space(data[i]))
			return true;
	return false;
}

/* As few digits as a following digit allows. */
static char *write_octal(char *next, uint8_t byte, bool before_digit)
{
	if (before_digit || byte >= 0100)
		*next++ = digits[byte >> 6];
	if (before_digit || byte >= 010)
		*next++ = digits[byte >> 3 & 7];
	*next++ = digits[byte & 7];
	return next;
}

/* Whether eight bytes are all printable ASCII other than " \ < and >. */
static inline bool is_plain_word(const uint8_t *data)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t word;

	memcpy(&word, data, sizeof(word));

	/* Each term sets a top bit if some byte is of its sort. < and > differ in one bit. */
	uint64_t odd = (word - ones * ' ') | word | (word + ones) | ((word ^ ones * '"') - ones) |
		       ((word ^ ones * '\\') - ones) | (((word | ones * 2) ^ ones * '>') - ones);

	return !(odd & ones * 0x80);
}

/* How many bytes at the start surely need no escape, in text or in JSON. */
static size_t plain_length(const uint8_t *data, size_t size)
{
	const size_t step = sizeof(uint64_t);
	uint8_t padded[] = "        ";
	size_t length = 0;

	if (size < step) {
		for (size_t i = 0; i < size; i++)
			padded[i] = data[i];
		return is_plain_word(padded) ? size : 0;
	}
	while (length + step <= size && is_plain_word(data + length))
		length += step;
	return length + step > size && is_plain_word(data + size - step) ? size : length;
}

/* C's escapes, as strace writes them. `in_angles` escapes < and > too. */
static void put_escaped(struct printer *printer, const uint8_t *data, size_t size, bool in_angles)
{
	bool hex = wants_hex(printer, data, size);
	size_t plain = hex ? 0 : plain_length(data, size);

	buffer_put(printer->out, data, plain);

	char *start = buffer_reserve(printer->out, 4 * (size - plain));
	char *next = start;

	for (size_t i = plain; i < size; i++) {
		uint8_t byte = data[i];
		bool is_quoting = byte == '"' || byte == '\\';

		if (!hex && is_printable(byte) && !is_quoting &&
		    !(in_angles && (byte == '<' || byte == '>'))) {
			*next++ = (char)byte;
			continue;
		}
		*next++ = '\\';
		if (hex) {
			*next++ = 'x';
			*next++ = digits[byte >> 4];
			*next++ = digits[byte & 0xf];
		} else if (is_quoting) {
			*next++ = (char)byte;
		} else if (is_space(byte)) {
			*next++ = "tnvfr"[byte - '\t'];
		} else {
			next = write_octal(next, byte,
					   i + 1 < size && data[i + 1] >= '0' &&
						   data[i + 1] <= '7');
		}
	}
	printer->out->size += (size_t)(next - start);
}

bool put_json_text(struct printer *printer, const char *data, size_t size)
{
	if (plain_length((const uint8_t *)data, size) < size) {
		escape_json(printer->out, data, size);
		return false;
	}
	buffer_putc(printer->out, '"');
	buffer_put(printer->out, data, size);
	buffer_putc(printer->out, '"');
	return true;
}

static void put_json_string(struct printer *printer, const char *data, size_t size)
{
	const char *key = printer->key;

	if (put_json_text(printer, data, size) || !key || utf8_valid(data, size))
		return;
	put(printer, ",\"");
	put(printer, key);
	put(printer, "_hex\":\"");
	escape_hex(printer->out, data, size);
	put(printer, "\"");
}

void put_string(struct printer *printer, const void *data, size_t size, size_t limit, bool cut)
{
	size_t shown = MIN(size, limit);

	if (printer->json) {
		put_json_string(printer, data, shown);
		return;
	}
	buffer_putc(printer->out, '"');
	put_escaped(printer, data, shown, false);
	buffer_put(printer->out, "\"...", cut || shown < size ? 4 : 1);
}

static void put_device_numbers(struct printer *printer, const struct file *file)
{
	put(printer, S_ISCHR(file->mode) ? "<char " : "<block ");
	buffer_put_uint(printer->out, major(file->rdev));
	put(printer, ":");
	buffer_put_uint(printer->out, minor(file->rdev));
	put(printer, ">");
}

void put_file(struct printer *printer, const struct file *file)
{
	bool detailed = printer->options->path_level > 1;

	if (printer->json || !file || !file->path || printer->options->no_paths)
		return;
	buffer_putc(printer->out, '<');
	put_color(printer, COLOR_PATH);
	if (detailed && file->endpoint)
		put_plain(printer, file->endpoint);
	else
		put_escaped(printer, (const uint8_t *)file->path->data, file->path->size, true);
	put_color(printer, COLOR_OFF);
	if (detailed && (S_ISCHR(file->mode) || S_ISBLK(file->mode)))
		put_device_numbers(printer, file);
	buffer_putc(printer->out, '>');
	if (file->flags & FILE_DELETED)
		put(printer, "(deleted)");
}

void put_comm(struct printer *printer, const struct text *comm)
{
	if (!comm || !printer->tasks)
		return;
	buffer_putc(printer->out, '<');
	put_escaped(printer, (const uint8_t *)comm->data, comm->size, true);
	buffer_putc(printer->out, '>');
}

void put_pid(struct printer *printer, int64_t pid)
{
	const struct seen_task *task =
		printer->tasks ? seen_task(printer->tasks, printer->event->run, (pid_t)pid) : NULL;

	buffer_put_int(printer->out, pid);
	if (task)
		put_comm(printer, task->comm);
}

void put_plain(struct printer *printer, const struct text *text)
{
	if (text)
		escape_terminal(printer->out, text->data, text->size);
}

bool put_date(struct printer *printer, int64_t seconds)
{
	enum { ROOM = 40 };
	time_t time = seconds;
	struct tm parts;

	if (!gmtime_r(&time, &parts))
		return false;
	printer->out->size += strftime(buffer_reserve(printer->out, ROOM), ROOM, "%FT%T", &parts);
	return true;
}
