#include "unwind/interpreters/cpython_code.h"

#include "base/buffer.h"
#include "unwind/interpreters/cpython_lines.h"
#include "unwind/runtime.h"

enum { MAX_CHARACTERS = 4096, MAX_LINE_TABLE = 4 << 20, MAX_COPIES = 1 << 20 };
enum { OWNED_BY_GENERATOR = 1, TYPE_NAME_AFTER_TYPE = 16 };

#define NO_HASH UINT64_MAX

/* Reads one code object. One that is compiled into the interpreter is never freed, and needs no
 * proof. */
struct code_reader {
	struct interpreter_walk *walk;
	const struct cpython_layout *layout;
	bool proves;
};

static bool read_member(const struct code_reader *reader, uint64_t address, uint64_t *value)
{
	return reader->proves ? interpreter_word(reader->walk, address, value)
			      : interpreter_integer(reader->walk, address, sizeof(*value), value);
}

/* If Python has hashed the string or bytes object, those 64 bits stand for its contents. */
static bool prove_by_hash(const struct code_reader *reader, uint64_t object)
{
	uint64_t address = object + reader->layout->length + sizeof(uint64_t);
	uint64_t hash;

	return interpreter_integer(reader->walk, address, sizeof(hash), &hash) && hash != NO_HASH &&
	       interpreter_word(reader->walk, address, NULL);
}

/* As UTF-8. Python keeps the bytes of a file name that are not UTF-8 as U+DC80 to U+DCFF. */
static void put_character(struct buffer *out, uint32_t character)
{
	if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
		buffer_putc(out, (char)character);
		return;
	}

	unsigned more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

	buffer_putc(out, (char)(0xff80 >> more | character >> 6 * more));
	while (more--)
		buffer_putc(out, (char)(0x80 | (character >> 6 * more & 0x3f)));
}

static struct text *read_string(const struct code_reader *reader, uint64_t member)
{
	const struct cpython_layout *layout = reader->layout;
	uint8_t characters[MAX_CHARACTERS * sizeof(uint32_t)];
	uint64_t string;
	uint64_t length;
	uint64_t state;

	if (!read_member(reader, member, &string) ||
	    !interpreter_integer(reader->walk, string + layout->length, sizeof(length), &length) ||
	    !interpreter_integer(reader->walk, string + layout->string_state, 4, &state))
		return NULL;
	/* The bits that say whether it is interned come first. */
	state >>= layout->free_threaded && layout->minor >= 14 ? 8 : 2;

	size_t width = state & 7;
	bool is_compact = state & 8;
	bool is_ascii = state & 16;
	uint64_t data = string + (is_ascii ? layout->ascii : layout->other_text);

	if (!is_compact || (width != 1 && width != 2 && width != 4) || length > MAX_CHARACTERS ||
	    !interpreter_read(reader->walk, data, characters, length * width))
		return NULL;
	if (reader->proves && !prove_by_hash(reader, string)) {
		interpreter_word(reader->walk, string + layout->length, NULL);
		interpreter_word(reader->walk, string + layout->string_state, NULL);
		interpreter_prove_bytes(reader->walk, data, length * width);
	}
	if (is_ascii)
		return text_new(characters, length);

	AUTO_BUFFER struct buffer text = {0};

	for (struct cursor rest = cursor_over(characters, length * width); rest.left;)
		put_character(&text, (uint32_t)cursor_le(&rest, width));
	return text_from(buffer_string(&text));
}

static bool read_line(const struct code_reader *reader, uint64_t code, int64_t offset,
		      uint32_t *line)
{
	const struct cpython_layout *layout = reader->layout;
	uint64_t first_line;
	uint64_t table;
	uint64_t size;

	if (!read_member(reader, code + layout->first_line, &first_line) ||
	    !read_member(reader, code + layout->line_table, &table) ||
	    !read_member(reader, table + layout->length, &size) || size > MAX_LINE_TABLE)
		return false;
	*line = (uint32_t)first_line;
	if (offset < 0)
		return true;

	AUTO_FREE uint8_t *bytes = xmalloc(size + 1);
	struct cursor rest = cursor_over(bytes, size);

	if (!interpreter_read(reader->walk, table + layout->bytes, bytes, size))
		return false;
	*line = cpython_line(layout->minor == 9	   ? LINES_LNOTAB
			     : layout->minor == 10 ? LINES_RANGES
						   : LINES_LOCATIONS,
			     &rest, *line, (uint64_t)offset);
	if (reader->proves && !prove_by_hash(reader, table))
		interpreter_prove_bytes(reader->walk, table + layout->bytes, size - rest.left);
	return true;
}

/* By the type's name: a program that embeds Python may hold a copy of PyCode_Type. */
static bool is_code(struct cpython *python, struct interpreter_walk *walk, uint64_t object)
{
	char name[sizeof("code")];
	uint64_t type;
	uint64_t address;

	if (!interpreter_integer(walk, object + python->layout.type, sizeof(type), &type) || !type)
		return false;
	if (!python->code_type &&
	    interpreter_integer(walk, type + python->layout.type + TYPE_NAME_AFTER_TYPE,
				sizeof(address), &address) &&
	    interpreter_string(walk, address, name, sizeof(name)) && strcmp(name, "code") == 0)
		python->code_type = type;
	return type == python->code_type;
}

/* The first instruction of the bytecode that this frame runs. */
static bool find_bytecode(const struct cpython_layout *layout, struct interpreter_walk *walk,
			  const struct cpython_frame *running, uint64_t *start)
{
	uint64_t index;
	uint64_t copies;

	*start = running->code + layout->bytecode;
	if (!layout->copies)
		return true;
	/* The array begins with its length. Another thread may replace it, so no proof reads it. */
	return interpreter_integer(walk, running->address + layout->copy_index, 4, &index) &&
	       index < MAX_COPIES &&
	       interpreter_integer(walk, running->code + layout->copies, sizeof(copies), &copies) &&
	       interpreter_integer(walk, copies + (index + 1) * sizeof(*start), sizeof(*start),
				   start);
}

/* In bytes from the first instruction; below zero before that has run. */
static enum cpython_naming find_offset(const struct cpython_layout *layout,
				       struct interpreter_walk *walk,
				       const struct cpython_frame *running, int64_t *offset)
{
	uint64_t start;
	uint64_t first_traceable;
	uint64_t count;

	if (layout->minor <= 10) {
		*offset = (int64_t)(int32_t)running->instruction * (layout->minor == 10 ? 2 : 1);
		return NAMING_DONE;
	}
	if (!find_bytecode(layout, walk, running, &start) ||
	    !interpreter_integer(walk, running->code + layout->length, sizeof(count), &count) ||
	    !interpreter_integer(walk, running->code + layout->first_traceable, 4,
				 &first_traceable))
		return NAMING_FAILED;
	*offset = (int64_t)(running->instruction - start);
	if (*offset < -2 || *offset / 2 > (int64_t)count)
		return NAMING_FAILED;
	return running->owner != OWNED_BY_GENERATOR && *offset < 2 * (int64_t)first_traceable
		       ? NAMING_HIDDEN
		       : NAMING_DONE;
}

enum cpython_naming cpython_name_frame(struct cpython *python, struct interpreter_walk *walk,
				       const struct cpython_frame *running, struct frame *frame)
{
	const struct cpython_layout *layout = &python->layout;
	struct code_reader reader = {
		.walk = walk,
		.layout = layout,
		.proves = interpreter_is_proving(walk) &&
			  !interpreter_module_holds(&python->module, running->code),
	};
	int64_t offset = 0;

	if (!is_code(python, walk, running->code))
		return NAMING_FAILED;

	enum cpython_naming naming = find_offset(layout, walk, running, &offset);

	if (naming == NAMING_HIDDEN && reader.proves)
		interpreter_word(walk, running->code + layout->first_traceable, NULL);
	if (naming != NAMING_DONE)
		return naming;
	frame->func = read_string(&reader, running->code + layout->name);
	frame->file = read_string(&reader, running->code + layout->filename);
	if (!frame->func || !frame->file ||
	    !read_line(&reader, running->code, offset, &frame->line))
		return NAMING_FAILED;
	frame->flags = (uint16_t)runtime_python_flags(frame->file->data);
	return NAMING_DONE;
}
