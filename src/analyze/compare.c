#include "analyze/compare.h"

#include "analyze/sites.h"
#include "base/clock.h"
#include "base/match.h"
#include "event/tee.h"

/* Times differ in any two runs. With equal counts, a time must double and grow by this much. */
#define TIME_CHANGE_MIN (100 * MILLISECOND)

struct sink *comparison_sink(struct comparison *comparison, enum compared_side side)
{
	/* So that only one analysis is whole at a time. */
	if (comparison->analyses[!side])
		analysis_shrink(comparison->analyses[!side]);

	struct analysis *analysis =
		analysis_new(&(struct analysis_options){.dimensions = 1U << BY_SITE});
	struct sink *sinks[] = {analysis_sink_new(analysis),
				names_sink_new(&comparison->names[side]),
				outcomes_sink_new(&comparison->outcomes[side])};

	comparison->analyses[side] = analysis;
	comparison->results[side] = analysis_result(analysis);
	return tee_sink_new(sinks, ARRAY_SIZE(sinks));
}

static struct text *common_path(const struct comparison *comparison, enum compared_side side,
				const struct text *path)
{
	return names_generalize(&comparison->names[side], &comparison->names[!side], path);
}

/* An edit moves lines, so a site is known by its function; a rebuild moves bare addresses too. */
static struct text *common_site(const struct row *row)
{
	AUTO_BUFFER struct buffer label = {0};
	const struct frame *site = row->site;

	if (!site)
		return text_ref(row->key);
	if (site->func || site->file)
		frame_put_label(&label, site, false);
	else
		buffer_printf(&label, "?? (%s)",
			      site->module ? last_component(site->module->data) : "JIT");
	return text_from(buffer_string(&label));
}

static int64_t time_change(const struct counter_change *change)
{
	return llabs(change->sides[AFTER].time - change->sides[BEFORE].time);
}

static bool differs(const struct counter_change *change)
{
	const struct counters *before = &change->sides[BEFORE], *after = &change->sides[AFTER];

	return before->calls != after->calls || before->errors != after->errors ||
	       before->bytes_read != after->bytes_read ||
	       before->bytes_written != after->bytes_written ||
	       time_change(change) > MAX(MIN(before->time, after->time), TIME_CHANGE_MIN);
}

static int compare_changes(const void *left, const void *right)
{
	const struct counter_change *a = left, *b = right;

	if (time_change(a) != time_change(b))
		return time_change(a) > time_change(b) ? -1 : 1;
	return strcmp(a->key->data, b->key->data);
}

/* Takes over the key. */
static void add_change(struct change_list *list, struct counter_change change)
{
	if (!differs(&change))
		return text_unref(change.key);
	GROW(list->items, list->capacity, list->count + 1);
	list->items[list->count++] = change;
}

/* A row of one side, under the name that it has on both. */
struct named_row {
	struct text *name;
	const struct row *row;
	enum compared_side side;
};

/* Any order will do that brings equal names together. */
static int compare_names(const void *left, const void *right)
{
	const struct text *a = ((const struct named_row *)left)->name;
	const struct text *b = ((const struct named_row *)right)->name;

	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp(a->data, b->data, a->size);
}

/* Most names are the row's own key, which then needs no copy. */
static struct text *common_name(const struct comparison *comparison, enum compared_side side,
				enum dimension by, const struct row *row)
{
	AUTO_TEXT struct text *name =
		by == BY_SITE ? common_site(row) : common_path(comparison, side, row->key);

	return text_ref(text_equal(name, row->key) ? row->key : name);
}

static void find_changes(struct change_list *list, const struct comparison *comparison,
			 enum dimension by)
{
	AUTO_FREE struct named_row *named =
		xcalloc(comparison->results[BEFORE]->rows[by].count +
				comparison->results[AFTER]->rows[by].count,
			sizeof(*named));
	size_t count = 0;

	for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
		const struct row_list *rows = &comparison->results[side]->rows[by];

		for (size_t i = 0; i < rows->count; i++)
			named[count++] = (struct named_row){
				common_name(comparison, side, by, rows->items[i]), rows->items[i],
				side};
	}
	qsort(named, count, sizeof(*named), compare_names);
	for (size_t i = 0; i < count;) {
		struct counter_change change = {.key = text_ref(named[i].name)};

		for (; i < count && text_equal(named[i].name, change.key); i++) {
			counters_merge(&change.sides[named[i].side], &named[i].row->counters);
			text_unref(named[i].name);
		}
		add_change(list, change);
	}
	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_changes);
}

/* 2 for the same code and file, 1 for either, 0 for another finding altogether. */
static int likeness(const struct comparison *comparison, const struct finding *before,
		    const struct finding *after)
{
	if (strcmp(before->id, after->id) != 0)
		return 0;

	AUTO_TEXT struct text *old =
		before->path ? common_path(comparison, BEFORE, before->path) : NULL;
	AUTO_TEXT struct text *new =
		after->path ? common_path(comparison, AFTER, after->path) : NULL;
	bool same_file = old && text_equal(old, new);
	bool same_code = strcmp(before->cause, after->cause) == 0;

	return same_file + (same_code && (same_file || !before->per_file || !after->per_file));
}

static void pair_findings(struct comparison *comparison)
{
	const struct analysis_result *before = comparison->results[BEFORE];
	const struct analysis_result *after = comparison->results[AFTER];
	struct finding_pair *pairs =
		xcalloc(before->finding_count + after->finding_count + 1, sizeof(*pairs));
	AUTO_FREE bool *taken = xcalloc(after->finding_count + 1, sizeof(*taken));
	size_t count = before->finding_count;

	for (int wanted = 2; wanted; wanted--) {
		for (size_t i = 0; i < before->finding_count; i++) {
			pairs[i].sides[BEFORE] = &before->findings[i];
			for (size_t j = 0; j < after->finding_count && !pairs[i].sides[AFTER];
			     j++) {
				if (taken[j] || likeness(comparison, &before->findings[i],
							 &after->findings[j]) < wanted)
					continue;
				pairs[i].sides[AFTER] = &after->findings[j];
				taken[j] = true;
			}
		}
	}
	for (size_t j = 0; j < after->finding_count; j++)
		if (!taken[j])
			pairs[count++].sides[AFTER] = &after->findings[j];
	comparison->findings = pairs;
	comparison->finding_count = count;
}

static void part_runs(struct comparison *comparison)
{
	enum compared_side bad =
		ending_is_failure(&comparison->results[AFTER]->ending) ? AFTER : BEFORE;

	comparison->failing_side = bad;
	comparison->one_side_fails = ending_is_failure(&comparison->results[bad]->ending) &&
				     !ending_is_failure(&comparison->results[!bad]->ending);
	if (comparison->one_side_fails)
		comparison->parting =
			find_parting(&comparison->outcomes[!bad], &comparison->names[!bad],
				     &comparison->outcomes[bad], &comparison->names[bad]);
}

void comparison_finish(struct comparison *comparison)
{
	for (enum compared_side side = 0; side < SIDE_COUNT; side++)
		names_learn(&comparison->names[side], comparison->results[side]);
	find_changes(&comparison->files, comparison, BY_FILE);
	if (comparison->results[BEFORE]->has_stacks && comparison->results[AFTER]->has_stacks)
		find_changes(&comparison->sites, comparison, BY_SITE);
	pair_findings(comparison);
	part_runs(comparison);
}

static void free_changes(struct change_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		text_unref(list->items[i].key);
	free(list->items);
}

void comparison_deinit(struct comparison *comparison)
{
	free_changes(&comparison->files);
	free_changes(&comparison->sites);
	free(comparison->findings);
	for (enum compared_side side = 0; side < SIDE_COUNT; side++) {
		outcomes_deinit(&comparison->outcomes[side]);
		names_deinit(&comparison->names[side]);
		analysis_free(comparison->analyses[side]);
	}
}
