#include "unwind/jitdump.h"

enum {
	MAGIC = 0x4a695444,
	HEADER_SIZE = 40,
	FLAG_CPU_TIMESTAMPS = 1,
	RECORD_HEADER_SIZE = 16,
	MAX_RECORD_SIZE = 64 << 20,
	/* V8 adds the size of the ELF header that perf inject puts before the code. */
	V8_LINE_SHIFT = 64,
};

enum record { RECORD_LOAD, RECORD_MOVE, RECORD_LINES };

#define V8_PADDING 0xdeadbeefU
#define SAME_FILE "\xff"
#define MALFORMED "a record is malformed"

static const char *parse_header(struct jitdump *dump, struct cursor *input)
{
	struct cursor header = *input;
	uint64_t magic = cursor_le(&header, 4);

	cursor_bytes(&header, 4); /* version */

	uint64_t size = cursor_le(&header, 4);

	cursor_bytes(&header, 4); /* machine */
	dump->line_shift = cursor_le(&header, 4) == V8_PADDING ? V8_LINE_SHIFT : 0;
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

static void add_line(struct jit_lines *lines, uint64_t offset, uint32_t number, const char *file)
{
	struct text *former = lines->count ? lines->items[lines->count - 1].file : NULL;
	bool same = strcmp(file, SAME_FILE) == 0 || (former && strcmp(file, former->data) == 0);

	GROW(lines->items, lines->capacity, lines->count + 1);
	lines->items[lines->count++] =
		(struct jit_line){offset, same ? text_ref(former) : text_from(file), number};
	lines->bytes += sizeof(struct jit_line) + (same ? 0 : sizeof(struct text) + strlen(file));
}

static const char *parse_lines(struct jitdump *dump, struct cursor *record)
{
	jit_lines_deinit(&dump->lines);
	dump->lines_start = cursor_le(record, 8);
	for (uint64_t left = cursor_le(record, 8); left && !record->failed; left--) {
		uint64_t address = cursor_le(record, 8) - dump->line_shift;
		uint32_t number = (uint32_t)cursor_le(record, 4);

		cursor_bytes(record, 4); /* column */

		const char *file = cursor_string(record);

		if (file)
			add_line(&dump->lines, address - dump->lines_start, number, file);
	}
	return record->failed ? MALFORMED : NULL;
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
		if (size > input->left)
			break;
		cursor_bytes(input, size);
		record.left = size - RECORD_HEADER_SIZE;
		if (dump->reached && dump->has_clock)
			dump->reached(dump->context, time);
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
