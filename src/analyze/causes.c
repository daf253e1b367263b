/* From tallies to findings: one cause is one finding. */
#include "analyze/findings.h"
#include "base/match.h"

/* Behind an interpreter's one site, up to this many files are taken for separate causes. */
enum { SPLIT_MAX = 3 };

/* A cell, with the name of the code that it is blamed on. */
struct entry {
	const struct finding_rule *rule;
	struct call_origin origin;
	const char *blamed;
	struct text *path;	  /* one object for each path; or NULL */
	struct rule_tally *tally; /* the cell's own */
};

struct conclusion {
	struct findings *findings;
	const char *cwd;
	struct row_table synced; /* the paths of sync storms */
};

/* Whether the site fails to say which part of the program made the call. */
static bool is_vague(const struct call_site *site)
{
	const struct frame *frame = site->culprit;

	return !frame || !frame->func ||
	       (frame == site->frame && software_interprets(site->software) &&
		!(frame->flags & FRAME_JIT));
}

static const char *blamed_code(const struct call_origin *origin)
{
	const struct call_site *site = origin->site;

	if (!is_vague(site) || site->in_loader)
		return site->culprit_label->data;
	/* An interpreter is one whole with its JIT code and its runtime, but not with SQLite. */
	if (!site->culprit || !site->culprit->module || site->software > SOFTWARE_SQLITE)
		return "";
	return site->culprit->module->data;
}

static struct entry entry_of(struct tally_slot *cell)
{
	const struct call_origin *origin = &cell->key.origin;

	return (struct entry){cell->key.rule, *origin, blamed_code(origin),
			      origin->state ? origin->state->key.row->key : NULL, &cell->tally};
}

static int compare_texts(const struct text *a, const struct text *b)
{
	return a == b ? 0 : strcmp(a ? a->data : "", b ? b->data : "");
}

/* Sync storms come first, since they explain other findings. */
static int compare_causes(const struct entry *a, const struct entry *b)
{
	int order = (b->rule == &sync_storm_rule) - (a->rule == &sync_storm_rule);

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
static bool follows_from_syncs(const struct conclusion *conclusion, const struct entry *entry)
{
	const struct text *path = entry->path;

	if (!path || entry->rule == &sync_storm_rule || entry->rule == &lock_wait_rule ||
	    entry->rule == &fd_leak_rule)
		return false;

	const char *dash = strrchr(last_component(path->data), '-');
	const struct row *whole = row_table_find(&conclusion->synced, path->data, path->size);
	const struct row *row = whole || !dash ? whole
					       : row_table_find(&conclusion->synced, path->data,
								(size_t)(dash - path->data));

	/* Far more calls than syncs are a fault of their own. */
	return row && entry->tally->calls / 16 <= row->counters.syncs;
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
		    !follows_from_syncs(conclusion, &file))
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
	enum software own = origin->site->software;

	return own && own != SOFTWARE_OTHER_INTERPRETER ? own : software_named(origin->program);
}

static void add_finding(struct conclusion *conclusion, const struct entry *top,
			const struct rule_tally *sum, size_t files)
{
	struct findings *findings = conclusion->findings;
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
		.software = software_of(&top->origin),
	};

	GROW(findings->list, findings->capacity, findings->count + 1);
	findings->list[findings->count++] = (struct finding){
		.id = top->rule->id,
		.path = top->path,
		.files = top->path ? cause.files : 0,
		.site = site->culprit,
		.via = via,
		.comm = top->origin.program,
		.calls = sum->calls,
		.time = sum->time,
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
	if (a->tally->calls != b->tally->calls)
		return a->tally->calls > b->tally->calls;
	if (a->tally->most != b->tally->most)
		return a->tally->most > b->tally->most;
	return compare_texts(a->path, b->path) < 0;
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
		memcpy(sum.call, top->tally->call, sizeof(sum.call));
	add_finding(conclusion, top, &sum, count);
	for (size_t i = 0; top->rule == &sync_storm_rule && i < count; i++)
		if (files[i].path)
			row_table_get(&conclusion->synced, files[i].path)->counters.syncs +=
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

void findings_conclude(struct findings *findings, struct analysis_result *result)
{
	struct conclusion conclusion = {.findings = findings, .cwd = result->cwd};
	AUTO_FREE struct entry *entries = xcalloc(findings->cell_count + 1, sizeof(*entries));
	size_t count = 0;

	for (struct tally_slot *cell = findings->cells; cell; cell = cell->next)
		entries[count++] = entry_of(cell);
	qsort(entries, count, sizeof(*entries), compare_entries);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_causes(&entries[first], &entries[end]) == 0)
			end++;
		judge(&conclusion, entries + first,
		      merge_by_file(&conclusion, entries + first, end - first));
	}
	if (findings->count)
		qsort(findings->list, findings->count, sizeof(*findings->list), compare_findings);
	row_table_deinit(&conclusion.synced);
	result->findings = findings->list;
	result->finding_count = findings->count;
}
