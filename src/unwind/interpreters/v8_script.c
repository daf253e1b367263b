#include "unwind/interpreters/v8_script.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/match.h"
#include "unwind/interpreters/v8_string.h"

enum { MAX_SOURCE = 64 << 20, MAX_BYTES = 32 << 20 };
enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

struct v8_script {
	struct v8_script_key key;
	struct text *file;
	int64_t first_line;
	uint32_t *line_ends; /* the last is the end of the source; none if that is unreadable */
	size_t line_count;
	UT_hash_handle hh;
};

struct v8_script_key v8_script_key(const struct v8_heap *heap, uint64_t script)
{
	return (struct v8_script_key){(uint64_t)interpreter_tid(heap->walk), script,
				      v8_field(heap, script, V8_SCRIPT_ID)};
}

/* An ES module is named by its URL. */
static struct text *read_path(const struct v8_heap *heap, uint64_t script)
{
	AUTO_TEXT struct text *name = v8_string_text(heap, v8_field(heap, script, V8_SCRIPT_NAME));
	AUTO_BUFFER struct buffer path = {0};

	if (!name || !has_prefix(name->data, "file:///"))
		return TAKE(name);
	for (const char *next = name->data + strlen("file://"); !strchr("?#", *next); next++) {
		if (*next == '%' && isxdigit((uint8_t)next[1]) && isxdigit((uint8_t)next[2])) {
			buffer_putc(&path, (char)strtol((char[]){next[1], next[2], 0}, NULL, 16));
			next += 2;
		} else {
			buffer_putc(&path, *next);
		}
	}
	return text_new(path.data, path.size);
}

/* V8 has a list of its own only once the program has asked for a line. */
static void find_line_ends(struct v8_script *known, const struct v8_heap *heap, uint64_t script)
{
	size_t count;
	size_t capacity = 0;
	AUTO_FREE char16_t *source =
		v8_string_units(heap, v8_field(heap, script, V8_SCRIPT_SOURCE), MAX_SOURCE, &count);

	for (size_t i = 0; source && i <= count; i++) {
		char16_t unit = source[i];

		if (i == count || unit == '\n' || (unit == '\r' && source[i + 1] != '\n') ||
		    unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR) {
			GROW(known->line_ends, capacity, known->line_count + 1);
			known->line_ends[known->line_count++] = (uint32_t)i;
		}
	}
}

static const struct v8_script *find_script(struct v8_scripts *scripts, const struct v8_heap *heap,
					   uint64_t script)
{
	struct v8_script_key key = v8_script_key(heap, script);
	struct v8_script *known;

	HASH_FIND(hh, scripts->table, &key, sizeof(key), known);
	if (known)
		return known;
	if (scripts->bytes > MAX_BYTES)
		v8_scripts_deinit(scripts);
	known = NEW(struct v8_script);
	known->key = key;
	known->file = read_path(heap, script);
	known->first_line = 1 + (int64_t)v8_integer(v8_field(heap, script, V8_SCRIPT_LINE_OFFSET));
	find_line_ends(known, heap, script);
	scripts->bytes += sizeof(*known) + known->line_count * sizeof(known->line_ends[0]) +
			  (known->file ? known->file->size : 0);
	HASH_ADD(hh, scripts->table, key, sizeof(key), known);
	return known;
}

static uint32_t line_at(const struct v8_script *script, int64_t offset)
{
	size_t low = 0;

	for (size_t high = script->line_count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (script->line_ends[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}

	int64_t line = script->first_line + (int64_t)low;

	return offset >= 0 && low < script->line_count && line > 0 ? (uint32_t)line : 0;
}

void v8_script_describe(struct v8_scripts *scripts, const struct v8_heap *heap, uint64_t script,
			int64_t offset, struct frame *frame)
{
	const struct v8_script *known = find_script(scripts, heap, script);

	frame->file = known->file ? text_ref(known->file) : text_from("<anonymous>");
	frame->line = line_at(known, offset);
	/* What a package evaluates has no name, and then its caller says more. */
	if (has_prefix(frame->file->data, "node:"))
		frame->flags |= FRAME_RUNTIME;
	else if (!known->file || strstr(frame->file->data, "/node_modules/"))
		frame->flags |= FRAME_LIBRARY;
}

static void free_script(struct v8_script *script)
{
	text_unref(script->file);
	free(script->line_ends);
	free(script);
}

void v8_scripts_deinit(struct v8_scripts *scripts)
{
	HASH_RELEASE(scripts->table, free_script);
	scripts->bytes = 0;
}
