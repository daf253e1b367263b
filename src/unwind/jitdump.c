#include "unwind/jitdump.h"

#include "base/clock.h"

enum {
	MAGIC = 0x4a695444,
	HEADER_SIZE = 40,
	FLAG_CPU_TIMESTAMPS = 1,
	RECORD_HEADER_SIZE = 16,
	SAME_FILE = 0xff,
	MAX_RECORD_SIZE = 64 << 20,
	/* V8 adds the size of the ELF header that perf inject puts before the code. */
	V8_LINE_SHIFT = 64,
	V8_MAX_SIZE_ERROR = 1 << 20,
};

enum record { RECORD_LOAD, RECORD_MOVE, RECORD_LINES, RECORD_CLOSE, RECORD_UNWINDING };

#define V8_PADDING 0xdeadbeefU
#define MALFORMED "a record is malformed"

static const char *parse_header(struct jitdump *dump, struct cursor *input)
{
	struct cursor header = *input;
	uint64_t magic = cursor_le(&header, 4);

	cursor_bytes(&header, 4); /* version */

	uint64_t size = cursor_le(&header, 4);

	cursor_bytes(&header, 4); /* machine */
	dump->is_v8 = cursor_le(&header, 4) == V8_PADDING;
	cursor_bytes(&header, 4 + 8); /* pid, time */
	dump->has_clock = !(cursor_le(&header, 8) & FLAG_CPU_TIMESTAMPS);
	if (input->left >= 4 && magic != MAGIC)
		return "it is not a jitdump";
	if (header.failed)
		return NULL;
	if (size < HEADER_SIZE || size > MAX_RECORD_SIZE)
		return "its header is malformed";
	if (size <= input->left)
		dump->has_header = cursor_bytes(input, size);
	return NULL;
}

static const char *parse_load(struct jitdump *dump, struct cursor *record, struct jit_codes *codes)
{
	cursor_bytes(record, 4 + 4 + 8); /* pid, tid, mapping */

	uint64_t start = cursor_le(record, 8);
	uint64_t size = cursor_le(record, 8);

	cursor_bytes(record, 8); /* index */

	const char *name = cursor_string(record);

	if (!name)
		return MALFORMED;
	if (!jit_codes_add(codes, start, size, name, strlen(name),
			   dump->lines_start == start ? &dump->lines : NULL))
		return "it names too much code";
	return NULL;
}

static const char *parse_move(struct cursor *record, struct jit_codes *codes)
{
	cursor_bytes(record, 4 + 4 + 8); /* pid, tid, mapping */

	uint64_t from = cursor_le(record, 8);
	uint64_t to = cursor_le(record, 8);

	if (record->failed)
		return MALFORMED;
	jit_codes_move(codes, from, to);
	return NULL;
}

static void add_line(struct jit_lines *lines, uint64_t offset, uint32_t number, struct cursor file)
{
	struct text *former = lines->count ? lines->items[lines->count - 1].file : NULL;
	bool same = (file.left == 1 && *file.next == SAME_FILE) ||
		    (former && former->size == file.left &&
		     memcmp(former->data, file.next, file.left) == 0);

	GROW(lines->items, lines->capacity, lines->count + 1);
	lines->items[lines->count++] = (struct jit_line){
		offset, same ? text_ref(former) : text_new(file.next, file.left), number};
	lines->bytes += sizeof(struct jit_line) + (same ? 0 : sizeof(struct text) + file.left);
}

static bool at_line_entry(const struct jitdump *dump, struct cursor record)
{
	return cursor_le(&record, 8) - dump->lines_start < MAX_RECORD_SIZE;
}

/*
 * For some scripts V8 writes as many bytes of its heap as the name has, NULs
 * among them. Such a name ends where the next entry begins, or as the one before did.
 */
static struct cursor take_file(const struct jitdump *dump, struct cursor *record, bool last)
{
	const struct jit_lines *lines = &dump->lines;
	const struct text *former = lines->count ? lines->items[lines->count - 1].file : NULL;
	struct cursor file = *record;

	if (dump->is_v8 && last && former && former->size < record->left &&
	    memcmp(former->data, record->next, former->size + 1) == 0)
		cursor_bytes(record, former->size + 1);
	else
		while (cursor_string(record) && dump->is_v8 && !last &&
		       !at_line_entry(dump, *record))
			continue;
	file.left -= record->left + 1;
	return file;
}

static const char *parse_lines(struct jitdump *dump, struct cursor *record)
{
	jit_lines_deinit(&dump->lines);
	dump->lines_start = cursor_le(record, 8);
	for (uint64_t left = cursor_le(record, 8); left && !record->failed; left--) {
		uint64_t address = cursor_le(record, 8) - (dump->is_v8 ? V8_LINE_SHIFT : 0);
		uint32_t number = (uint32_t)cursor_le(record, 4);

		cursor_bytes(record, 4); /* column */

		struct cursor file = take_file(dump, record, left == 1);

		if (!record->failed)
			add_line(&dump->lines, address - dump->lines_start, number, file);
	}
	if (!record->failed)
		return NULL;
	jit_lines_deinit(&dump->lines);
	return dump->is_v8 ? NULL : MALFORMED;
}

/* Whether a record that V8 writes right after the lines that it wrote at `time` starts here. */
static bool follows_lines(struct cursor input, uint64_t offset, int64_t time)
{
	cursor_bytes(&input, offset);

	uint64_t type = cursor_le(&input, 4);
	uint64_t size = cursor_le(&input, 4);
	uint64_t delay = cursor_le(&input, 8) - (uint64_t)time;

	return !input.failed && (type == RECORD_LOAD || type == RECORD_UNWINDING) &&
	       size >= RECORD_HEADER_SIZE && size <= MAX_RECORD_SIZE && delay < 3600 * SECOND;
}

/*
 * Where code from other scripts is inlined, V8 may count the length of their names and write the
 * outer one's. Returns the true size of such a record of lines, or 0 if the next has yet to come.
 */
static uint64_t measure_v8_lines(struct cursor input, uint64_t size, int64_t time)
{
	if (input.left < size + RECORD_HEADER_SIZE)
		return 0;
	if (follows_lines(input, size, time))
		return size;
	for (uint64_t end = MAX(size, V8_MAX_SIZE_ERROR + RECORD_HEADER_SIZE) - V8_MAX_SIZE_ERROR;
	     end < size + V8_MAX_SIZE_ERROR; end++) {
		if (end + RECORD_HEADER_SIZE > input.left)
			return 0;
		if (follows_lines(input, end, time))
			return end;
	}
	return size;
}

const char *jitdump_parse(struct jitdump *dump, struct cursor *input, struct jit_codes *codes)
{
	const char *problem = dump->has_header ? NULL : parse_header(dump, input);

	while (!problem && dump->has_header && input->left >= RECORD_HEADER_SIZE) {
		struct cursor record = *input;
		uint64_t type = cursor_le(&record, 4);
		uint64_t size = cursor_le(&record, 4);
		int64_t time = (int64_t)cursor_le(&record, 8);

		if (size < RECORD_HEADER_SIZE || size > MAX_RECORD_SIZE)
			return MALFORMED;
		if (dump->is_v8 && type == RECORD_LINES)
			size = measure_v8_lines(*input, size, time);
		if (!size || size > input->left)
			break;
		cursor_bytes(input, size);
		record.left = size - RECORD_HEADER_SIZE;
		if (dump->reached)
			dump->reached(dump->context, dump->has_clock ? time : 0);
		if (type == RECORD_LOAD)
			problem = parse_load(dump, &record, codes);
		else if (type == RECORD_MOVE)
			problem = parse_move(&record, codes);
		else if (type == RECORD_LINES)
			problem = parse_lines(dump, &record);
	}
	return problem;
}

void jitdump_deinit(struct jitdump *dump)
{
	jit_lines_deinit(&dump->lines);
}
