#include "analyze/names.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#include "analyze/wording.h"
#include "base/hash.h"
#include "base/match.h"

enum { RANDOM_MIN = 6 };

static const char digits[] = "0123456789";

struct names_sink {
	struct sink sink;
	struct names *names;
	pid_t latest;
};

/* A member of a set of borrowed strings: a trace may have millions. */
struct known_name {
	UT_hash_handle hh;
};

static bool has_name(const struct known_name *set, const char *text, size_t size)
{
	const struct known_name *name;

	HASH_FIND(hh, set, text, size, name);
	return name;
}

static void add_name(struct names *names, struct known_name **set, const char *text, size_t size)
{
	if (has_name(*set, text, size))
		return;

	struct known_name *name = arena_alloc(&names->arena, sizeof(*name));

	HASH_ADD_KEYPTR(hh, *set, text, size, name);
}

static void add(struct row_table *set, const char *text, size_t size)
{
	row_table_get_string(set, text, size)->counters.calls = 1;
}

static void add_pid(struct names *names, pid_t pid)
{
	char text[16];

	add(&names->pids, text, (size_t)snprintf(text, sizeof(text), "%d", pid));
}

/* Both make something that must not exist yet, and that only its owner may use. */
static const struct file *made_temporary(const struct call_event *call)
{
	const struct file *file = call->result;

	if (call->error)
		return NULL;
	if (call->op == OP_OPEN && file)
		return file->open_flags & O_EXCL && !(file->mode & 077) ? file : NULL;
	if (call->row->action != DOES_MKDIR)
		return NULL;
	return call->args[call->row->arg_count - 1].value & 077 ? NULL : call->source.file;
}

static int names_write(struct sink *sink, const struct event *event)
{
	struct names_sink *gatherer = container_of(sink, struct names_sink, sink);
	const struct file *file = event->type == EVENT_CALL ? made_temporary(&event->call) : NULL;

	if (event->tid && event->tid != gatherer->latest) {
		gatherer->latest = event->tid;
		add_pid(gatherer->names, event->tid);
		add_pid(gatherer->names, event->pid);
	}
	if (event->type == EVENT_SPAWN)
		add_pid(gatherer->names, event->spawn.tid);
	if (file && file->path)
		add(&gatherer->names->temporary, file->path->data, file->path->size);
	return 0;
}

static int names_finish(struct sink *sink)
{
	free(container_of(sink, struct names_sink, sink));
	return 0;
}

struct sink *names_sink_new(struct names *names)
{
	struct names_sink *gatherer = NEW(struct names_sink);

	*gatherer = (struct names_sink){.sink = {names_write, NULL, names_finish}, .names = names};
	return &gatherer->sink;
}

/* A word is a run of letters, digits and underscores, or else one other character. */
static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((uint8_t)text[length]) || text[length] == '_')
		length++;
	return MAX(length, 1);
}

void names_learn(struct names *names, const struct analysis_result *result)
{
	const struct row_list *files = &result->rows[BY_FILE];

	names->cwd = result->cwd ? result->cwd : "";
	for (size_t i = 0; i < files->count; i++) {
		const struct text *path = files->items[i]->key;

		add_name(names, &names->paths, path->data, path->size);
		/* The number in "pipe:[7]" could be taken for a pid of the other trace. */
		if (path->data[0] != '/')
			continue;
		for (const char *word = path->data; *word; word += word_length(word))
			add_name(names, &names->words, word, word_length(word));
	}
}

void names_deinit(struct names *names)
{
	row_table_deinit(&names->pids);
	row_table_deinit(&names->temporary);
	HASH_CLEAR(hh, names->paths);
	HASH_CLEAR(hh, names->words);
	arena_deinit(&names->arena);
}

static int character_class(char byte)
{
	return isdigit((uint8_t)byte) ? 1 : isupper((uint8_t)byte) ? 2 : 0;
}

/* A long number, a long hexadecimal one, "tmp" and more, or a jumble of cases and digits. */
static bool looks_random(const char *word, size_t length)
{
	size_t changes = 0;

	if (length < RANDOM_MIN)
		return false;
	if (strspn(word, digits) >= length || (length >= 9 && has_prefix(word, "tmp")) ||
	    (length >= 8 && strspn(word, "0123456789abcdef") >= length))
		return true;
	for (size_t i = 1; i < length; i++)
		changes += character_class(word[i]) != character_class(word[i - 1]);
	return changes >= 3 && 5 * changes >= 2 * length;
}

/* Whether the component of `path` from `start` to `end` has a part that was picked at random. */
static bool is_random(const struct names *own, const struct names *other, const char *path,
		      const char *start, const char *end)
{
	bool temporary = row_table_find(&own->temporary, path, (size_t)(end - path));

	for (const char *word = start; word < end; word += word_length(word)) {
		size_t length = word_length(word);
		bool suffix = word - start > 3 && word[-1] == '.' &&
			      (has_prefix(word - 4, "tmp") || has_prefix(word + length, ".tmp"));

		if (length >= RANDOM_MIN && !has_name(other->words, word, length) &&
		    !row_table_find(&own->pids, word, length) &&
		    (temporary || suffix || looks_random(word, length)))
			return true;
	}
	return false;
}

static void put_without_pids(struct buffer *out, const struct names *own, const char *word,
			     size_t length)
{
	for (const char *end = word + length; word < end;) {
		size_t run = MAX(strspn(word, digits), 1);

		if (row_table_find(&own->pids, word, run))
			buffer_puts(out, "PID");
		else
			buffer_put(out, word, run);
		word += run;
	}
}

static void put_component(struct buffer *out, const struct names *own, const struct names *other,
			  const char *path, const char *start)
{
	const char *end = start + strcspn(start, "/");
	bool random = is_random(own, other, path, start, end);

	for (const char *word = start; word < end; word += word_length(word)) {
		size_t length = word_length(word);

		if (has_name(other->words, word, length))
			buffer_put(out, word, length);
		else if (random && length > 1)
			buffer_putc(out, '*');
		else
			put_without_pids(out, own, word, length);
	}
}

struct text *names_generalize(const struct names *own, const struct names *other,
			      const struct text *path)
{
	const char *next = path->data;
	const char *number = next[0] == '/' ? NULL : strstr(next, ":[");
	AUTO_BUFFER struct buffer name = {0};

	if (number && isdigit((uint8_t)number[2]))
		return text_new(next, (size_t)(number - next));
	if (has_name(other->paths, path->data, path->size))
		return text_new(path->data, path->size);
	if (strcmp(own->cwd, other->cwd) != 0)
		next = path_from(own->cwd, next);
	if (strcmp(next, ".") == 0)
		return text_from(next);
	if (next != path->data)
		buffer_puts(&name, "./");
	while (*next) {
		put_component(&name, own, other, path->data, next);
		next += strcspn(next, "/");
		if (*next)
			buffer_putc(&name, *next++);
	}
	return text_from(buffer_string(&name));
}
