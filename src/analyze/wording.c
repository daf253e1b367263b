#include "analyze/wording.h"

#include <stdio.h>

#include "base/match.h"

struct phrase counted(int64_t count, const char *noun)
{
	const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
	struct phrase phrase;

	snprintf(phrase.text, sizeof(phrase.text), "%s %s%s", show_count((uint64_t)count).text,
		 noun, count == 1 ? "" : plural);
	return phrase;
}

struct phrase in_bytes(int64_t bytes)
{
	struct phrase phrase;

	if (bytes < 1024)
		return counted(bytes, "byte");
	snprintf(phrase.text, sizeof(phrase.text), "%s", show_size((uint64_t)bytes).text);
	return phrase;
}

struct shown show_share(int64_t part, int64_t whole)
{
	double percent = whole > 0 ? 100.0 * (double)part / (double)whole : 0;
	struct shown shown = {"<1%"};

	if (percent >= 1 || !part)
		snprintf(shown.text, sizeof(shown.text), "%.0f%%", percent);
	return shown;
}

const char *path_from(const char *cwd, const char *path)
{
	const char *rest = cwd && strlen(cwd) > 1 ? path_below(path, cwd) : NULL;

	if (rest && !*rest)
		return ".";
	return rest && rest[1] ? rest + 1 : path;
}

char *last_line_of(const struct buffer *words)
{
	size_t end = words->size;

	while (end && strchr(" \t\r\n", words->data[end - 1]))
		end--;

	const char *newline = end ? memrchr(words->data, '\n', end) : NULL;
	size_t start = newline ? (size_t)(newline + 1 - words->data) : 0;

	return end ? xstrndup(words->data + start, end - start) : NULL;
}
