#include "unwind/jit_code.h"

#include <search.h>

#include "base/match.h"
#include "unwind/runtime.h"

enum { MAX_BYTES = 256 << 20 };

/* The codes in a tree never overlap, so any that overlaps the key counts as equal to it. */
static int compare(const void *left, const void *right)
{
	const struct jit_code *a = left;
	const struct jit_code *b = right;

	if (a->start < b->start)
		return b->start - a->start < a->size ? 0 : -1;
	return a->start - b->start < b->size ? 0 : 1;
}

static struct jit_code *find(const struct jit_codes *codes, const struct jit_code *key)
{
	struct jit_code *const *node = tfind(key, &codes->tree, compare);

	return node ? *node : NULL;
}

void jit_lines_deinit(struct jit_lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		text_unref(lines->items[i].file);
	free(lines->items);
	*lines = (struct jit_lines){0};
}

static void free_code(void *code)
{
	jit_lines_deinit(&((struct jit_code *)code)->lines);
	free(code);
}

static size_t bytes_of(const struct jit_code *code)
{
	return sizeof(*code) + strlen(code->name) + code->lines.bytes;
}

static void take_out(struct jit_codes *codes, const struct jit_code *code)
{
	tdelete(code, &codes->tree, compare);
	codes->bytes -= bytes_of(code);
}

static void insert(struct jit_codes *codes, struct jit_code *code)
{
	for (struct jit_code *old; (old = find(codes, code));) {
		take_out(codes, old);
		free_code(old);
	}
	if (!tsearch(code, &codes->tree, compare))
		out_of_memory();
	code->serial = ++codes->last_serial;
	codes->bytes += bytes_of(code);
}

bool jit_codes_add(struct jit_codes *codes, uint64_t start, uint64_t size, const char *name,
		   size_t length, struct jit_lines *lines)
{
	struct jit_code *code = xcalloc(1, sizeof(*code) + length + 1);

	code->start = start;
	code->size = size;
	memcpy(code->name, name, length);
	if (lines) {
		code->lines = *lines;
		*lines = (struct jit_lines){0};
	}
	if (size)
		insert(codes, code);
	else
		free_code(code);
	return codes->bytes <= MAX_BYTES;
}

void jit_codes_move(struct jit_codes *codes, uint64_t from, uint64_t to)
{
	struct jit_code *code = find(codes, &(struct jit_code){.start = from, .size = 1});

	if (!code || code->start != from)
		return;
	take_out(codes, code);
	code->start = to;
	insert(codes, code);
}

const struct jit_code *jit_codes_find(const struct jit_codes *codes, uint64_t address)
{
	return find(codes, &(struct jit_code){.start = address, .size = 1});
}

void jit_codes_deinit(struct jit_codes *codes)
{
	tdestroy(TAKE(codes->tree), free_code);
	codes->bytes = 0;
}

/* Of a name that V8 has garbled, only the length is right. */
static bool is_same_file(const struct text *of_line, const struct text *of_code)
{
	return text_equal(of_line, of_code) ||
	       (of_line && of_code && of_line->size == of_code->size &&
		strlen(of_line->data) < of_line->size);
}

/*
 * After "JS:", V8 marks the tier: ~ or ^, and + or * for optimised code. That has an o before it if
 * it was compiled for one loop, and a ' after it if for one closure. Returns the marks' length.
 */
static size_t measure_marks(const char *marks, bool *optimized)
{
	size_t length = *marks == 'o';

	*optimized = marks[length] == '+' || marks[length] == '*';
	if (!*optimized)
		return *marks == '~' || *marks == '^';
	return length + 1 + (marks[length + 1] == '\'');
}

/* Returns whether the code's lines are all its own function's. */
static bool name_frame(struct frame *frame, const char *name)
{
	bool optimized;

	if (!has_prefix(name, "JS:")) {
		runtime_name_jit_frame(frame, name);
		return true;
	}
	name += strlen("JS:");

	AUTO_FREE char *plain = xasprintf("JS:~%s", name + measure_marks(name, &optimized));

	runtime_name_jit_frame(frame, plain);
	/* That is where the function starts, not where it calls. */
	frame->line = 0;
	/* V8 lists the lines of inlined functions too, and may put them in the outer one's file. */
	return !optimized;
}

void jit_code_describe(const struct jit_code *code, uint64_t ip, struct frame *frame)
{
	const struct jit_line *best = NULL;

	frame->addr = ip;
	frame->func_offset = ip - code->start;
	if (!name_frame(frame, code->name))
		return;
	for (size_t i = 0; i < code->lines.count; i++) {
		const struct jit_line *line = &code->lines.items[i];

		if (line->offset < frame->func_offset && (!best || line->offset >= best->offset))
			best = line;
	}
	if (best && !frame->file)
		frame->file = text_ref(best->file);
	/* A line in another file is that of an inlined function, which has no name here. */
	if (best && is_same_file(best->file, frame->file))
		frame->line = best->line;
}
