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

/*
 * Counts the places that end with the path from `start` to `end`, less any "./" and "../".
 * `place` becomes one of them.
 */
static size_t places_ending(const struct suspect_name *suspect, const char *start, const char *end,
			    struct text **place)
{
	size_t count = 0;

	while (has_prefix(start, "./") || has_prefix(start, "../"))
		start = strchr(start, '/') + 1;

	AUTO_FREE char *path = xstrndup(start, (size_t)(MAX(end, start) - start));

	for (size_t i = 0; i < suspect->place_count; i++) {
		if (has_suffix(suspect->places[i]->data, path)) {
			*place = suspect->places[i];
			count++;
		}
	}
	return count;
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

		struct text *place = NULL;
		size_t count = start < at ? places_ending(suspect, start, end, &place) : 0;
		bool may_be_linked = has_error && (suspect->place_count == 1 || *start != '/');

		/* Another file of the same name, unless the path went through a symbolic link. */
		if (start < at && !count && !may_be_linked)
			continue;
		mention->names = true;
		mention->with_error |= has_error;
		/* A path that fits several, such as a module's, names the search and no place. */
		if (count == 1)
			mention->place = place;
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
