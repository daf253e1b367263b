#include "report/html/data.h"
#include "report/html/file_links.h"
#include "report/html/sections.h"

/* To find a finding's files takes a pass over all files, so only the first ones get a list. */
enum { MOST_WITH_FILES = 50 };

/* The list stays empty unless it has just as many files as the finding covers, and fits. */
static void put_files(const struct finding *finding, const struct row_list *files, size_t end,
		      struct buffer *out)
{
	data_open(data_key(out, "fileList"), '[');

	size_t start = out->size;
	int64_t count = 0;

	for (size_t i = 0; finding->files > 1 && i < files->count; i++) {
		if (file_suspect_site(files->items[i], finding)) {
			data_number(out, (int64_t)i);
			count++;
		}
	}
	if (count != finding->files || out->size > end)
		out->size = start;
	buffer_putc(out, ']');
}

/* The key of its row under BY_SITE, which may be in a library that the blamed line called. */
static void put_site(const struct finding *finding, const struct key_lists *keys,
		     struct buffer *out)
{
	int64_t place = finding->path
				? key_lists_find(keys, BY_FILE, &(struct row){.key = finding->path})
				: NONE;
	const struct row *site =
		place >= 0 ? file_suspect_site(keys->lists[BY_FILE].items[place], finding) : NULL;
	AUTO_BUFFER struct buffer label = {0};
	AUTO_BUFFER struct buffer name = {0};

	if (finding->site) {
		frame_put_label(&label, finding->site, true);
		frame_put_name(&name, finding->site);
	}
	data_string(data_key(out, "site"),
		    site && finding->site ? site->key->data : buffer_string(&label));
	data_string(data_key(out, "frame"), buffer_string(&name));
}

static void put_words(const struct finding *finding, struct buffer *out)
{
	data_string(data_key(out, "id"), finding->id);
	data_text(data_key(out, "path"), finding->path);
	json_int(out, "files", finding->files);
	data_string(data_key(out, "where"), finding->where);
	data_text(data_key(out, "via"), finding->via);
	json_int(out, "calls", finding->calls);
	json_int(out, "time", finding->time);
	json_int(out, "saving", finding->saving);
	json_int(out, "isWait", finding->is_wait);
	data_string(data_key(out, "evidence"), finding->evidence);
	data_string(data_key(out, "advice"), finding->advice);
}

void findings_put(const struct analysis_result *result, const struct key_lists *keys,
		  struct buffer *out)
{
	size_t end = out->size + FINDINGS_BUDGET;

	json_int(out, "findingCount", (int64_t)result->finding_count);
	data_open(data_key(out, "findings"), '[');
	for (size_t i = 0; i < result->finding_count && out->size < end; i++) {
		data_open(out, '{');
		put_words(&result->findings[i], out);
		put_site(&result->findings[i], keys, out);
		put_files(&result->findings[i],
			  i < MOST_WITH_FILES ? &keys->lists[BY_FILE] : &(struct row_list){0},
			  end - FINDINGS_BUDGET / 4, out);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}
