#include "analyze/last_words.h"

#include <ctype.h>
#include <errno.h>

#include "base/match.h"

static bool tells_error(const char *text, int error)
{
	static const char *const absent[] = {
		"no such",    "not found",	"not find",	   "can't find",
		"not exist",  "missing",	"no rule to make", "cannot open",
		"can't open", "could not open", "can't locate",	   "unable to find",
	};

	if ((errno_message(error) && strcasestr(text, errno_message(error))) ||
	    (errno_name(error) && strstr(text, errno_name(error))))
		return true;
	for (size_t i = 0; error == ENOENT && i < ARRAY_SIZE(absent); i++)
		if (strcasestr(text, absent[i]))
			return true;
	return false;
}

static bool is_name_byte(char byte)
{
	return isalnum((uint8_t)byte) || (byte && strchr("._-+", byte));
}

/* A full stop may end the sentence. */
static bool ends_name(const char *after)
{
	after += *after == '.' || *after == '/';
	return !is_name_byte(*after);
}

/* The place that ends with the path from `start` to `end`, less any "./" and "../". */
static struct text *place_ending(const struct suspect_name *suspect, const char *start,
				 const char *end)
{
	while (has_prefix(start, "./") || has_prefix(start, "../"))
		start = strchr(start, '/') + 1;

	AUTO_FREE char *path = xstrndup(start, (size_t)(MAX(end, start) - start));

	for (size_t i = suspect->place_count; i--;)
		if (has_suffix(suspect->places[i]->data, path))
			return suspect->places[i];
	return NULL;
}

static void read_line(struct mention *mention, const char *line, const struct suspect_name *suspect)
{
	const struct text *name = suspect->list->name;
	bool has_error = tells_error(line, suspect->error);

	mention->tells_error |= has_error;
	/* Programs put their own name before whatever they say. */
	if (!has_error && text_equal(name, suspect->comm))
		return;
	for (const char *at = line; name->size && (at = strstr(at, name->data)); at++) {
		const char *start = at, *end = at + name->size;

		if ((at > line && is_name_byte(at[-1])) || !ends_name(end))
			continue;
		while (start > line && (is_name_byte(start[-1]) || start[-1] == '/'))
			start--;

		struct text *place = start < at ? place_ending(suspect, start, end) : NULL;

		/* Another file of the same name, unless the path went through a symbolic link. */
		if (start < at && !place && !has_error)
			continue;
		mention->names = true;
		mention->with_error |= has_error;
		mention->place = place ?: mention->place;
	}
}

struct mention find_mention(const char *words, const struct suspect_name *suspect)
{
	struct mention mention = {0};
	AUTO_FREE char *copy = xstrdup(words);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		read_line(&mention, line, suspect);
	return mention;
}
