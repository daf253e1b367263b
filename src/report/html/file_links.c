#include "report/html/file_links.h"

#include "analyze/channels.h"
#include "analyze/rule.h"

const struct row *file_link(struct row *file, enum dimension by)
{
	const struct file_state *state = *row_attachment(file);

	if (!state)
		return NULL;
	if (by == BY_PEER)
		return state->channel ? state->channel->peer : NULL;
	if (by == BY_FSTYPE)
		return state->fstype_row;
	return state->dir_row;
}

static bool same_line(const struct frame *a, const struct frame *b)
{
	if (!a || !b)
		return a == b;
	return text_equal(a->func, b->func) && text_equal(a->file, b->file) &&
	       text_equal(a->module, b->module) && a->line == b->line;
}

const struct row *file_suspect_site(struct row *file, const struct finding *finding)
{
	const struct file_state *state = *row_attachment(file);

	for (const struct tally_slot *slot = state ? state->slots : NULL; slot;
	     slot = slot->next_of_file) {
		const struct finding_rule *rule = slot->key.rule;
		const struct call_origin *origin = &slot->key.origin;

		if (strcmp(rule->id, finding->id) == 0 &&
		    text_equal(origin->program, finding->comm) &&
		    same_line(origin->site->culprit, finding->site) &&
		    (!rule->counts || rule->counts(&slot->tally, state)))
			return &origin->site->row;
	}
	return NULL;
}
