#include "report/diagnosis.h"

#include "analyze/wording.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/match.h"
#include "report/errnos.h"
#include "report/json_site.h"

enum { TERMINAL_PLACES = 8, LAST_LINE_MAX = 200 };

static const char indent[] = "          ";

static size_t directory_size(const struct text *path)
{
	return (size_t)(last_component(path->data) - path->data);
}

/* Before each directory, the loader tries its subdirectories for kinds of CPU: those are left out.
 */
static size_t choose_places(const struct likely_cause *cause, const struct text **chosen)
{
	size_t first = cause->place_count;
	const char *start = first ? cause->places[0]->data : "";
	bool is_loaders = strstr(start, "/glibc-hwcaps/") || strstr(start, "/tls/");

	for (size_t i = cause->place_count; i--;)
		if (!is_loaders || first == cause->place_count ||
		    strncmp(cause->places[i]->data, chosen[first]->data,
			    directory_size(chosen[first])) != 0)
			chosen[--first] = cause->places[i];
	return first;
}

/* A terminal gets the first and the last few. */
static void put_places(struct page *page, const struct likely_cause *cause)
{
	AUTO_FREE const struct text **chosen =
		xcalloc(cause->place_count + 1, sizeof(const struct text *));
	size_t first = choose_places(cause, chosen), count = cause->place_count - first;
	size_t left_out = page->height && count > TERMINAL_PLACES ? count - TERMINAL_PLACES : 0;
	AUTO_BUFFER struct buffer list = {0};

	for (size_t i = 0; i < count; i++) {
		if (left_out && i == TERMINAL_PLACES / 2) {
			buffer_printf(&list, ", (%zu more)", left_out);
			i += left_out;
		}

		const struct text *path = chosen[first + i];
		AUTO_FREE char *directory =
			xstrndup(path->data, MAX(directory_size(path), (size_t)2) - 1);

		buffer_printf(&list, "%s%s", i ? ", " : "", path_from(page->cwd, directory));
	}
	if (first)
		buffer_printf(&list, ", and %zu below these", first);
	if (list.size)
		page_say(page, PLAIN, indent, "tried %s", buffer_string(&list));
}

void put_diagnosis(struct page *page, const struct analysis_result *result)
{
	const struct diagnosis *diagnosis = &result->diagnosis;

	if (diagnosis->applies && !diagnosis->count) {
		page_say(page, STRONG, "Cause     ", "unknown: no failed call fits the failure");
		if (diagnosis->last_line)
			page_say(page, PLAIN, indent, "its last words: %.*s", LAST_LINE_MAX,
				 diagnosis->last_line);
	}
	for (size_t i = 0; i < diagnosis->count; i++) {
		const struct likely_cause *cause = &diagnosis->causes[i];

		page_say(page, i ? PLAIN : ALERT, i ? "Or        " : "Cause     ", "%s",
			 cause->why);
		put_places(page, cause);
		page_say(page, FAINT, indent, "%s in %s (pid %d)%s%s",
			 errno_label(cause->error).text,
			 cause->comm ? cause->comm->data : "a process", cause->pid,
			 cause->where ? ", at " : "", cause->where ?: "");
	}
}

static void put_json_cause(struct buffer *out, const struct likely_cause *cause)
{
	buffer_putc(out, '{');
	json_string(out, "path", cause->path ? cause->path->data : NULL);
	json_string(out, "errno", errno_label(cause->error).text);
	json_string(out, "why", cause->why);
	json_put_site(out, cause->site);
	json_string(out, "call", cause->call);
	json_int(out, "pid", cause->pid);
	json_string(out, "comm", cause->comm ? cause->comm->data : NULL);
	for (size_t i = 0; i < cause->place_count; i++) {
		buffer_puts(out, i ? "," : ",\"places\":[");
		escape_json(out, cause->places[i]->data, cause->places[i]->size);
	}
	buffer_puts(out, cause->place_count ? "]}" : "}");
}

void json_put_diagnosis(struct buffer *out, const struct analysis_result *result)
{
	if (!ending_is_failure(&result->ending))
		return;
	json_key(out, "diagnosis");
	buffer_putc(out, '[');
	for (size_t i = 0; i < result->diagnosis.count; i++) {
		buffer_puts(out, i ? ",\n" : "\n");
		put_json_cause(out, &result->diagnosis.causes[i]);
	}
	buffer_putc(out, ']');
}
