#include "report/files.h"

#include <utf8proc.h>

#include "analyze/wording.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/match.h"
#include "filetree/net_effect.h"

enum { TREE_LINES_MIN = 12, TREE_DEPTH_MAX = 32 };

static const char unplaced[] = "not listed: behind a symbolic link whose target the trace lacks";

/* Paths that lie in one directory, or below it. Their first `prefix` bytes are the same. */
struct path_range {
	const struct touched_path *const *items;
	size_t count, prefix;
};

static size_t component_end(const char *path, size_t start)
{
	return start + 1 + strcspn(path + start + 1, "/");
}

/* Takes the paths that share the first one's next component, and any more that they all share. */
static struct path_range take_entry(struct path_range *range)
{
	const char *first = range->items[0]->path;
	struct path_range entry = {range->items, 0, component_end(first, range->prefix)};

	while (entry.count < range->count &&
	       strncmp(range->items[entry.count]->path, first, entry.prefix) == 0 &&
	       strchr("/", range->items[entry.count]->path[entry.prefix]))
		entry.count++;
	range->items += entry.count;
	range->count -= entry.count;

	const char *last = entry.items[entry.count - 1]->path;

	while (first[entry.prefix]) {
		size_t end = component_end(first, entry.prefix);

		if (strncmp(first, last, end) != 0 || !strchr("/", last[end]))
			break;
		entry.prefix = end;
	}
	return entry;
}

/* The entry without the directory's own path. */
static struct path_range contents_of(struct path_range entry)
{
	bool is_listed = !entry.items[0]->path[entry.prefix];

	return (struct path_range){entry.items + is_listed, entry.count - is_listed, entry.prefix};
}

static size_t count_entries(struct path_range range)
{
	size_t count = 0;

	for (; range.count; count++)
		take_entry(&range);
	return count;
}

/*
 * Returns the lines that it took, of the `room` given. Each directory gets an even share of what is
 * left over, and is folded into a count if that is too little for its entries.
 */
static size_t put_range(struct page *page, struct path_range range, size_t room, int depth)
{
	size_t entries = count_entries(range), spare = MAX(room, entries) - entries,
	       lines = entries;
	size_t directories = 0;

	for (struct path_range rest = range; rest.count;)
		directories += take_entry(&rest).count > 1;
	for (size_t shown = 1; range.count; shown++) {
		AUTO_FREE char *lead = xasprintf("%*s", 2 * depth, "");

		if (shown == room && entries > room) {
			page_say(page, FAINT, lead, "... and %s more",
				 show_count(range.count).text);
			return room;
		}

		struct path_range entry = take_entry(&range), contents = contents_of(entry);
		size_t start = range.prefix + (range.prefix > 0);
		AUTO_FREE char *name = xstrndup(entry.items[0]->path + start, entry.prefix - start);
		size_t share = contents.count && directories ? spare / directories-- : 0;

		if (contents.count &&
		    (depth == TREE_DEPTH_MAX || count_entries(contents) > share)) {
			page_say(page, PLAIN, lead, "%s/ (%s)", name,
				 counted((int64_t)contents.count, "path").text);
			continue;
		}
		page_say(page, PLAIN, lead, "%s%s", name,
			 contents.count || entry.items[0]->is_directory ? "/" : "");

		size_t taken = contents.count ? put_range(page, contents, share, depth + 1) : 0;

		spare -= taken;
		lines += taken;
	}
	return lines;
}

/* What lies in the working directory comes first, and apart, since it matters most. */
static void put_use(struct page *page, const struct net_effect *effect, unsigned bit, size_t room)
{
	AUTO_FREE const struct touched_path **items = xcalloc(effect->count + 1, sizeof(*items));
	const char *cwd = page->cwd && page->cwd[0] && page->cwd[1] ? page->cwd : NULL;
	size_t count = 0, near = 0;

	for (int wants_near = 1; wants_near >= 0; wants_near--) {
		near = count;
		for (size_t i = 0; i < effect->count; i++) {
			const char *below = cwd ? path_below(effect->paths[i].path, cwd) : NULL;

			if (effect->paths[i].uses >> bit & 1 && (below && *below) == wants_near)
				items[count++] = &effect->paths[i];
		}
	}
	page_say(page, STRONG, "", "%s: %s", path_use_name(bit),
		 count ? show_count(count).text : "nothing");

	size_t taken = near ? put_range(page, (struct path_range){items, near, strlen(cwd)},
					near < count ? room - room / 3 : room, 1)
			    : 0;

	put_range(page, (struct path_range){items + near, count - near, 0},
		  MAX(room - taken, (size_t)1), 1);
}

void put_file_trees(struct page *page, const struct analysis_result *result, unsigned uses,
		    size_t limit)
{
	const struct net_effect *effect = result->files;
	size_t room = limit
			      ?: MAX(page->height / (size_t)__builtin_popcount(uses),
				     (size_t)TREE_LINES_MIN + 3) -
					 3;

	page_title(page, result->command ?: "");
	for (size_t i = 0; i < result->warning_count; i++)
		page_say(page, ALERT, "Warning   ", "%s", result->warnings[i]);
	for (unsigned bit = 0; bit < PATH_USE_COUNT; bit++)
		if (uses >> bit & 1)
			put_use(page, effect, bit, room);
	if (effect->unplaced)
		page_say(page, ALERT, "", "%s %s", counted((int64_t)effect->unplaced, "file").text,
			 unplaced);
	if (effect->temporary)
		page_say(page, FAINT, "", "%s came and went.",
			 counted((int64_t)effect->temporary, "temporary file").text);
}

static void put_escaped(struct buffer *out, const char *path)
{
	for (const uint8_t *next = (const uint8_t *)path; *next;) {
		int32_t code;
		ssize_t length = utf8proc_iterate(next, -1, &code);
		bool is_text = length > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;

		for (length = MAX(length, (ssize_t)1); length--; next++)
			buffer_printf(out,
				      *next == '\\' ? "\\%c"
				      : is_text	    ? "%c"
						    : "\\%03o",
				      *next);
	}
}

void put_file_list(struct buffer *out, const struct analysis_result *result, unsigned uses,
		   bool with_nul)
{
	for (size_t i = 0; result->lacks_calls && i < result->warning_count; i++)
		notice("the list may be incomplete: %s", result->warnings[i]);
	if (result->files->unplaced)
		notice("%s %s", counted((int64_t)result->files->unplaced, "file").text, unplaced);
	for (size_t i = 0; i < result->files->count; i++) {
		const struct touched_path *touched = &result->files->paths[i];

		if (!(touched->uses & uses))
			continue;
		if (with_nul)
			buffer_puts(out, touched->path);
		else
			put_escaped(out, touched->path);
		buffer_putc(out, with_nul ? 0 : '\n');
	}
}

void json_put_files(struct buffer *out, const struct analysis_result *result, unsigned uses)
{
	const char *comma = "\n{";

	json_uint(out, "temporary_files", result->files->temporary);
	if (result->files->unplaced)
		json_uint(out, "unplaced_files", result->files->unplaced);
	buffer_puts(out, ",\n\"files\":[");
	for (size_t i = 0; i < result->files->count; i++) {
		const struct touched_path *touched = &result->files->paths[i];

		if (!(touched->uses & uses))
			continue;
		buffer_puts(out, comma);
		json_string(out, "path", touched->path);
		for (unsigned bit = 0; bit < PATH_USE_COUNT; bit++) {
			json_key(out, path_use_name(bit));
			buffer_puts(out, touched->uses >> bit & 1 ? "true" : "false");
		}
		buffer_putc(out, '}');
		comma = ",\n{";
	}
	buffer_putc(out, ']');
}
