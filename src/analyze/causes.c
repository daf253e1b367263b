#include "analyze/causes.h"

#include "analyze/rule.h"
#include "base/match.h"

/* An interpreter has one site for all its scripts' calls. Up to this many files are a finding each.
 */
enum { SPLIT_MAX = 3 };
/* Fewer calls than this do not show what a usual one takes. */
enum { OUTLIER_CALLS_MIN = 20 };

/* A slot, with the name of the code that it is blamed on. */
struct entry {
	const struct finding_rule *rule;
	struct call_origin origin;
	const char *blamed;
	struct text *path;	  /* one object for each path; or NULL */
	struct rule_tally *tally; /* a copy of the slot's, to merge others into */
};

struct conclusion {
	struct finding_list *findings;
	const char *cwd;
	struct row_table explained; /* the paths and calls of findings that explain others */
};

/* Whether the site fails to say which part of the program made the call. */
static bool is_vague(const struct call_site *site)
{
	const struct frame *frame = site->culprit;

	return !frame || !frame->func ||
	       (frame == site->frame && software_interprets(site->software) && !frame->lang &&
		!(frame->flags & FRAME_JIT));
}

static const char *blamed_code(const struct call_origin *origin)
{
	const struct call_site *site = origin->site;

	if (!is_vague(site) || site->in_loader)
		return site->culprit_label->data;
	/* An interpreter, its JIT code and its runtime share the blame; SQLite within it is apart.
	 */
	if (!site->culprit || !site->culprit->module || site->software > SOFTWARE_SQLITE)
		return "";
	return site->culprit->module->data;
}

static struct entry entry_of(const struct tally_slot *slot, struct rule_tally *copy)
{
	const struct call_origin *origin = &slot->key.origin;

	*copy = slot->tally;
	return (struct entry){slot->key.rule, *origin, blamed_code(origin),
			      origin->state ? origin->state->key.row->key : NULL, copy};
}

static int compare_texts(const struct text *a, const struct text *b)
{
	return a == b ? 0 : strcmp(a ? a->data : "", b ? b->data : "");
}

/* Rules that explain other findings are judged first. */
static int compare_causes(const struct entry *a, const struct entry *b)
{
	int order = b->rule->explains_others - a->rule->explains_others;

	if (!order && a->rule != b->rule)
		order = strcmp(a->rule->id, b->rule->id);
	if (!order && a->blamed != b->blamed)
		order = strcmp(a->blamed, b->blamed);
	return order ? order : compare_texts(a->origin.program, b->origin.program);
}

static int compare_sites(const struct call_site *a, const struct call_site *b)
{
	int order = compare_texts(a->row.key, b->row.key);

	return order ? order
		     : compare_texts(a->stack ? a->stack->via : NULL,
				     b->stack ? b->stack->via : NULL);
}

/* Within one file of one cause, the site with the most calls comes first. */
static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = compare_causes(a, b);

	if (!order && a->path != b->path)
		order = (uintptr_t)a->path < (uintptr_t)b->path ? -1 : 1;
	if (!order && a->tally->calls != b->tally->calls)
		order = a->tally->calls > b->tally->calls ? -1 : 1;
	return order ? order : compare_sites(a->origin.site, b->origin.site);
}

/* A database that syncs each change also reopens, rewrites and looks for its "-journal". */
static bool is_explained(const struct conclusion *conclusion, const struct entry *entry)
{
	const struct text *path = entry->path;

	if (!path || entry->rule->explains_others || entry->rule->independent)
		return false;

	const char *dash = strrchr(last_component(path->data), '-');
	const struct row *whole = row_table_find(&conclusion->explained, path->data, path->size);
	const struct row *row = whole || !dash ? whole
					       : row_table_find(&conclusion->explained, path->data,
								(size_t)(dash - path->data));

	/* Far more calls than syncs are a fault of their own. */
	return row && entry->tally->calls / 16 <= row->counters.calls;
}

/* Leaves one entry for each file that counts, and returns how many. */
static size_t merge_by_file(const struct conclusion *conclusion, struct entry *entries,
			    size_t count)
{
	const struct finding_rule *rule = entries->rule;
	size_t kept = 0;

	for (size_t i = 0; i < count;) {
		struct entry file = entries[i];

		while (++i < count && entries[i].path == file.path)
			tally_merge(file.tally, entries[i].tally);
		if ((!rule->counts || rule->counts(file.tally, file.origin.state)) &&
		    !is_explained(conclusion, &file))
			entries[kept++] = file;
	}
	return kept;
}

static char *name_files(const char *cwd, const struct entry *top, size_t count)
{
	const struct row *row = top->origin.state ? top->origin.state->key.row : NULL;

	if (!row)
		return xstrdup("");

	const char *name = row->endpoint ? row->endpoint->data : path_from(cwd, row->key->data);

	if (count == 1)
		return xstrdup(name);
	return xasprintf("%s and %s", name, counted((int64_t)count - 1, "other path").text);
}

/* An interpreter's own function means nothing to its user, and a library's needs its program. */
static char *name_place(const struct call_origin *origin)
{
	const struct call_site *site = origin->site;
	const struct frame *frame = site->culprit;
	const char *program = origin->program ? origin->program->data : "?";
	const char *label = site->culprit_label->data;
	const char *module =
		site->frame && site->frame->module ? last_component(site->frame->module->data) : "";
	bool is_library = has_prefix(module, "lib");

	if (frame != site->frame)
		return xasprintf("%s through %s", label, module);
	if (site->in_loader)
		return xasprintf("the dynamic loader of %s", program);
	if (frame && !frame->module && !frame->func)
		return xasprintf("unnamed JIT code in %s", program);
	if (!frame || (is_vague(site) && software_interprets(site->software)))
		return site->software == SOFTWARE_SQLITE && is_library
			       ? xasprintf("SQLite in %s", program)
			       : xstrdup(program);
	return is_library && !frame->file ? xasprintf("%s in %s", label, program) : xstrdup(label);
}

static char *name_cause(const struct entry *entry)
{
	const struct call_site *site = entry->origin.site;
	AUTO_BUFFER struct buffer name = {0};

	buffer_printf(&name, "%s ", entry->rule->id);
	if (!is_vague(site))
		frame_put_label(&name, site->culprit, false);
	else if (entry->origin.program)
		buffer_puts(&name, entry->origin.program->data);
	return xstrdup(buffer_string(&name));
}

static char *word(void (*put)(struct buffer *, const struct cause *), const struct cause *cause)
{
	AUTO_BUFFER struct buffer text = {0};

	put(&text, cause);
	return xstrdup(buffer_string(&text));
}

/* A library that serves many programs, such as libuv, does not say whose remedy applies. */
static enum software software_of(const struct call_origin *origin)
{
	const struct stack *stack = origin->site->stack;
	enum software own = origin->site->software;

	/* SQLite has its own remedies, whatever language calls it. */
	for (int32_t i = 0; stack && i < stack->site; i++)
		if (software_named(stack->frames[i].module) == SOFTWARE_SQLITE)
			return SOFTWARE_SQLITE;
	return own && own != SOFTWARE_OTHER_INTERPRETER ? own : software_named(origin->program);
}

static int64_t saving_of(const struct finding_rule *rule, const struct rule_tally *sum)
{
	if (rule->saving)
		return rule->saving(sum);

	int64_t each = sum->untraced_time / sum->calls;
	int64_t saving = sum->untraced_time - each * (sum->calls - sum->needless);

	add_saturating(&saving, sum->related_time);
	return saving;
}

static void add_finding(struct conclusion *conclusion, const struct entry *top,
			const struct rule_tally *sum, size_t files)
{
	struct finding_list *findings = conclusion->findings;
	const struct call_site *site = top->origin.site;
	struct text *via = site->stack && !site->in_loader ? site->stack->via : NULL;
	AUTO_FREE char *what = name_files(conclusion->cwd, top, files);
	struct cause cause = {
		.sum = *sum,
		.file = top->origin.state,
		.file_calls = top->tally->calls,
		.files = (int64_t)files,
		.what = what,
		.site = site,
		.via = via ? via->data : "",
		.program = top->origin.program ? top->origin.program->data : "",
		.software = software_of(&top->origin),
	};

	GROW(findings->items, findings->capacity, findings->count + 1);
	findings->items[findings->count++] = (struct finding){
		.id = top->rule->id,
		.is_wait = top->rule->measures_waits,
		.always_shown = top->rule->always_shown,
		.path = top->path,
		.files = top->path ? cause.files : 0,
		.site = site->culprit,
		.via = via,
		.comm = top->origin.program,
		.calls = sum->calls,
		.time = sum->time,
		.saving = saving_of(top->rule, sum),
		.bytes = sum->bytes,
		.evidence = word(top->rule->put_evidence, &cause),
		.advice = word(top->rule->put_advice, &cause),
		.where = name_place(&top->origin),
		.cause = name_cause(top),
		.per_file = top->rule->splits_by_file && is_vague(site) && files == 1,
	};
}

static bool outranks(const struct entry *a, const struct entry *b)
{
	/* A habit is not named after a file whose calls were all needed. */
	if (!a->rule->measures_waits && !a->tally->needless != !b->tally->needless)
		return a->tally->needless > 0;
	if (a->tally->calls != b->tally->calls)
		return a->tally->calls > b->tally->calls;
	if (a->tally->most != b->tally->most)
		return a->tally->most > b->tally->most;
	return compare_texts(a->path, b->path) < 0;
}

/*
 * A habit's cost is in the number of its calls. One call that took longer than all the others
 * together waited for something else, such as a CPU, so it counts at their mean.
 */
static void discount_outlier(struct rule_tally *sum)
{
	int64_t others = sum->time - sum->longest;

	if (sum->calls < OUTLIER_CALLS_MIN || sum->longest <= others)
		return;
	sum->time = others + others / (sum->calls - 1);
	sum->untraced_time = MIN(sum->untraced_time, sum->time);
}

static void judge_together(struct conclusion *conclusion, const struct entry *files, size_t count)
{
	const struct entry *top = files;
	struct rule_tally sum = {0};

	for (size_t i = 0; i < count; i++) {
		tally_merge(&sum, files[i].tally);
		if (outranks(&files[i], top))
			top = &files[i];
	}
	if (!count || !top->rule->holds(&sum))
		return;
	/* The files come in the order of their addresses, which must not show. */
	sum.peer = top->tally->peer;
	if (top->tally->most == sum.most)
		sum.call = top->tally->call;
	if (!top->rule->measures_waits)
		discount_outlier(&sum);
	add_finding(conclusion, top, &sum, count);
	for (size_t i = 0; top->rule->explains_others && i < count; i++)
		if (files[i].path)
			row_table_get(&conclusion->explained, files[i].path)->counters.calls +=
				files[i].tally->calls;
}

/* `files` holds one entry for each file of one site. */
static void judge(struct conclusion *conclusion, struct entry *files, size_t count)
{
	size_t alone = 0, rest = 0;

	for (size_t i = 0; i < count; i++)
		alone += files[i].rule->splits_by_file && is_vague(files[i].origin.site) &&
			 files[i].rule->holds(files[i].tally);
	for (size_t i = 0; i < count; i++) {
		if (alone && alone <= SPLIT_MAX && files[i].rule->holds(files[i].tally))
			judge_together(conclusion, &files[i], 1);
		else
			files[rest++] = files[i];
	}
	judge_together(conclusion, files, rest);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->time != b->time)
		return a->time > b->time ? -1 : 1;
	if (a->calls != b->calls)
		return a->calls > b->calls ? -1 : 1;

	int order = strcmp(a->cause, b->cause);

	return order ? order : strcmp(a->evidence, b->evidence);
}

void causes_find(struct finding_list *findings, const struct tallies *ended,
		 const struct tallies *ongoing, const char *cwd)
{
	const struct tallies *sets[] = {ongoing, ended};
	struct conclusion conclusion = {.findings = findings, .cwd = cwd};
	size_t room = ended->slot_count + ongoing->slot_count + 1, count = 0;
	AUTO_FREE struct entry *entries = xcalloc(room, sizeof(*entries));
	AUTO_FREE struct rule_tally *copies = xcalloc(room, sizeof(*copies));

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		for (const struct tally_slot *slot = sets[i]->slots; slot;
		     slot = slot->next, count++)
			entries[count] = entry_of(slot, &copies[count]);
	qsort(entries, count, sizeof(*entries), compare_entries);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_causes(&entries[first], &entries[end]) == 0)
			end++;
		judge(&conclusion, entries + first,
		      merge_by_file(&conclusion, entries + first, end - first));
	}
	if (findings->count)
		qsort(findings->items, findings->count, sizeof(*findings->items), compare_findings);
	row_table_deinit(&conclusion.explained);
}

void finding_list_clear(struct finding_list *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->items[i].evidence);
		free(findings->items[i].advice);
		free(findings->items[i].where);
		free(findings->items[i].cause);
	}
	free(findings->items);
	*findings = (struct finding_list){0};
}
