#include "report/parting.h"

#include "analyze/sites.h"
#include "base/json.h"
#include "report/diagnosis.h"
#include "report/errnos.h"
#include "report/json_site.h"

static void put_outcome(struct page *page, const char *lead, const struct outcome_entry *entry)
{
	AUTO_BUFFER struct buffer site = {0};

	if (!entry)
		return page_say(page, PLAIN, lead, "no such call, or none that failed");
	if (stack_site(entry->stack)) {
		buffer_puts(&site, ", at ");
		frame_put_label(&site, stack_site(entry->stack), true);
	}
	page_say(page, PLAIN, lead, "%s %s: %s%s", entry->call, entry->path->data,
		 entry->error ? errno_label(entry->error).text : "ok", buffer_string(&site));
}

void put_parting(struct page *page, const struct comparison *comparison)
{
	const struct parting *parting = &comparison->parting;

	if (!comparison->one_side_fails)
		return;
	buffer_putc(page->out, '\n');
	if (parting->bad) {
		page_say(page, STRONG, "", "Where the runs first part:");
		put_outcome(page, "Works     ", parting->good);
		put_outcome(page, "Fails     ", parting->bad);
	} else {
		page_say(page, PLAIN, "",
			 "Each path that the failing run tried gave the same result in the other.");
	}
	put_diagnosis(page, comparison->results[comparison->failing_side]);
}

static void put_json_outcome(struct buffer *out, const char *key, const struct outcome_entry *entry)
{
	if (!entry)
		return;
	json_open(out, key);
	json_string(out, "call", entry->call);
	json_string(out, "path", entry->path->data);
	json_string(out, "errno", entry->error ? errno_label(entry->error).text : NULL);
	json_int(out, "ts", entry->time);
	json_put_site(out, stack_site(entry->stack));
	buffer_putc(out, '}');
}

void json_put_parting(struct buffer *out, const struct comparison *comparison)
{
	if (!comparison->one_side_fails)
		return;
	json_open(out, "parting");
	put_json_outcome(out, "works", comparison->parting.good);
	put_json_outcome(out, "fails", comparison->parting.bad);
	buffer_putc(out, '}');
	json_put_diagnosis(out, comparison->results[comparison->failing_side]);
}
