#include "analyze/diagnosis.h"

#include <errno.h>
#include <signal.h>

#include "analyze/explanations.h"
#include "analyze/last_words.h"
#include "analyze/sites.h"
#include "analyze/wording.h"
#include "base/match.h"
#include "event/site.h"

/* What each sign adds to a suspect's score. */
enum {
	SCORE_NAMED = 40,
	SCORE_NAMED_WITH_ERROR = 25,
	SCORE_ERROR_TOLD = 10,
	SCORE_RARE = 20,
	SCORE_EXPLAINED = 15,
	SCORE_NEAR = 20, /* at most, for the next words and again for the end */
	SCORE_LATER_SPAWN = -8,
	LATER_SPAWNS_MAX = 4,
};

/* How many steps of its process may lie between a suspect and the next words, or the end. */
enum { STEPS_ADJACENT = 1, STEPS_NEAR = 8, STEPS_NAMED = 64 };

enum { STATUS_NOT_STARTED = 127 }; /* of the loader, and of a child whose exec has failed */

struct candidate {
	const struct suspect_name *suspect;
	const struct kept_fact *fact;
	struct text *place; /* NULL if several are alike */
	struct mention mention;
	bool has_words;
	int64_t steps_to_end, later_spawns;
	int score;
};

static const char *words_of(const struct witness *witness, struct buffer *scratch)
{
	scratch->size = 0;
	buffer_put(scratch, witness->words.data, witness->words.size);
	return buffer_string(scratch);
}

/* The linker tells of libm.so as -lm, and Java of a/B.class as a.B. NULL for other names. */
static struct text *alias_of(const struct text *name)
{
	const char *dot = strrchr(name->data, '.');

	if (has_suffix(name->data, ".class"))
		return text_new(name->data, (size_t)(dot - name->data));
	if (!has_prefix(name->data, "lib") || !has_suffix(name->data, ".so"))
		return NULL;

	AUTO_FREE char *option = xasprintf("-l%.*s", (int)(dot - name->data) - 3, name->data + 3);

	return text_from(option);
}

static struct mention mention_by_alias(const struct suspect_name *suspect)
{
	AUTO_TEXT struct text *alias = alias_of(suspect->list->name);
	AUTO_BUFFER struct buffer words = {0};
	struct suspect_name renamed = {.list = &(struct name_list){.name = alias},
				       .error = suspect->error};

	if (!alias)
		return (struct mention){0};
	words_of(suspect->witness, &words);
	/* A class's name is the last word of its qualified one. */
	for (size_t i = 0; alias->data[0] != '-' && i < words.size; i++)
		if (words.data[i] == '.' || words.data[i] == '/')
			words.data[i] = ' ';
	return find_mention(buffer_string(&words), &renamed);
}

/* A child whose exec fails often leaves it to its parent to say so. */
static struct mention mention_of(const struct suspect_name *suspect, const struct witness *parent)
{
	if (suspect->is_module)
		return (struct mention){.names = true, .with_error = true, .tells_error = true};

	AUTO_BUFFER struct buffer scratch = {0};
	struct mention own = find_mention(words_of(suspect->witness, &scratch), suspect);
	struct mention aliased = own.names ? own : mention_by_alias(suspect);

	if (aliased.names)
		return aliased;
	if (!parent)
		return own;

	struct mention parents = find_mention(words_of(parent, &scratch), suspect);

	return parents.with_error ? parents : own;
}

static bool is_within(const struct candidate *candidate, int64_t steps)
{
	int64_t to_words = candidate->suspect->steps_to_words;

	return candidate->steps_to_end <= steps || (to_words != NONE && to_words <= steps);
}

static bool is_explained(const struct candidate *candidate)
{
	return (candidate->fact && candidate->fact->kind != FACT_NO_DIRECTORY) ||
	       has_suffix(candidate->suspect->list->name->data, "\r");
}

/* Whether there is any reason to think that the process failed because of it. */
static bool fits(const struct candidate *candidate)
{
	const struct suspect_name *suspect = candidate->suspect;
	const struct mention *mention = &candidate->mention;
	/* make, for one, names the missing target whose recipe has failed. */
	bool child_failed_since = suspect->witness->child_failed_step >= suspect->step;

	/* A script that hides a command's errors, and goes on, has expected them. */
	if (suspect->witness->is_silenced && candidate->later_spawns)
		return false;
	/* The linker asks for the real path of its option -lm, as of any input. */
	if (suspect->action == DOES_READLINK && has_prefix(suspect->list->name->data, "-l"))
		return false;
	if (mention->with_error)
		return true;
	if (!error_is_common(suspect->error))
		return mention->names || mention->tells_error ||
		       (!suspect->is_routine && !candidate->later_spawns &&
			is_within(candidate, STEPS_NEAR));
	if (child_failed_since)
		return false;
	if (mention->names)
		return is_within(candidate, STEPS_NAMED);
	if (candidate->later_spawns || candidate->steps_to_end > STEPS_NEAR ||
	    !is_within(candidate, STEPS_ADJACENT))
		return false;
	if (suspect->is_routine &&
	    !(suspect->is_library && suspect->witness->ending.status == STATUS_NOT_STARTED))
		return false;
	return !candidate->has_words || mention->tells_error || is_explained(candidate);
}

static int nearness(int64_t steps)
{
	return steps == NONE ? 0 : (int)((int64_t)SCORE_NEAR * STEPS_NEAR / (STEPS_NEAR + steps));
}

static struct candidate weigh_suspect(const struct suspects *suspects,
				      const struct suspect_name *suspect,
				      const struct witness *parent)
{
	const struct witness *witness = suspect->witness;
	struct candidate it = {
		.suspect = suspect,
		.mention = mention_of(suspect, parent),
		.has_words = witness->words.size,
		.steps_to_end = witness->steps - suspect->step,
		.later_spawns =
			MIN(suspects->spawns - witness->spawns_at_end, (int64_t)LATER_SPAWNS_MAX),
	};

	it.place = suspect->place_count == 1 && !suspect->is_module ? suspect->places[0]
								    : it.mention.place;
	it.fact = fact_about(suspect, it.place);
	if (it.fact && it.fact->path)
		it.place = it.fact->path;
	if (fits(&it))
		it.score = MAX(1, it.mention.names * SCORE_NAMED +
					  it.mention.with_error * SCORE_NAMED_WITH_ERROR +
					  it.mention.tells_error * SCORE_ERROR_TOLD +
					  !error_is_common(suspect->error) * SCORE_RARE +
					  is_explained(&it) * SCORE_EXPLAINED +
					  nearness(suspect->steps_to_words) +
					  nearness(it.steps_to_end) +
					  (int)it.later_spawns * SCORE_LATER_SPAWN);
	return it;
}

static bool outranks(const struct candidate *a, const struct candidate *b)
{
	return a->score > b->score ||
	       (a->score == b->score && a->suspect->time >= b->suspect->time);
}

/* Keeps the best, in order, and one for each name. */
static void consider(struct candidate best[CAUSES_MAX], struct candidate candidate)
{
	for (size_t i = 0; i < CAUSES_MAX && candidate.score; i++) {
		struct candidate other = best[i];
		bool same_name = other.score && other.suspect->list == candidate.suspect->list;

		if (outranks(&candidate, &other)) {
			best[i] = candidate;
			candidate = other;
		}
		if (same_name)
			return;
	}
}

static const struct witness *find_parent(const struct witness *child)
{
	for (const struct witness *later = child->next; later; later = later->next)
		if (later->key.run == child->key.run && later->key.pid == child->parent)
			return later;
	return NULL;
}

static struct likely_cause cause_of(const struct candidate *candidate,
				    const struct late_names *names, const char *cwd)
{
	const struct suspect_name *suspect = candidate->suspect;
	bool is_search = suspect_is_search(suspect, candidate->place);
	AUTO_BUFFER struct buffer where = {0};
	struct likely_cause cause = {
		.path = candidate->place,
		.error = suspect->error,
		.call = suspect->call,
		.why = explain_suspect(suspect, candidate->fact, candidate->place, cwd),
		.site = late_names_site(names, suspect->stack),
		.pid = suspect->witness->key.pid,
		.comm = suspect->comm,
		.places = suspect->places,
		.place_count = is_search ? suspect->place_count : 0,
	};

	if (is_search)
		cause.path = suspect->list->name;
	else if (!cause.path && suspect->place_count)
		cause.path = suspect->places[suspect->place_count - 1];
	if (cause.site)
		frame_put_label(&where, cause.site, true);
	else if (suspect->stack && suspect->stack->depth &&
		 suspect->stack->frames[0].flags & FRAME_LOADER)
		buffer_puts(&where, "the dynamic loader");
	cause.where = where.size ? xstrdup(buffer_string(&where)) : NULL;
	return cause;
}

/* Of the last process that failed with words; or NULL. */
static char *last_line(const struct witness *failed)
{
	const struct buffer *words = NULL;

	for (; failed; failed = failed->next)
		words = failed->words.size ? &failed->words : words;
	return words ? last_line_of(words) : NULL;
}

static bool was_told_to_end(const struct ending *ending)
{
	return ending->signal == SIGINT || ending->signal == SIGTERM || ending->signal == SIGKILL ||
	       ending->signal == SIGHUP || ending->signal == SIGQUIT;
}

void diagnose(const struct suspects *suspects, const struct late_names *names,
	      struct analysis_result *result)
{
	struct diagnosis *diagnosis = &result->diagnosis;
	struct candidate best[CAUSES_MAX] = {0};

	diagnosis_deinit(diagnosis);
	if (!ending_is_failure(&result->ending) || was_told_to_end(&result->ending))
		return;
	diagnosis->applies = true;
	diagnosis->last_line = last_line(suspects->failed);
	for (const struct witness *witness = suspects->failed; witness; witness = witness->next) {
		const struct witness *parent = find_parent(witness);

		for (const struct suspect_name *suspect = witness->suspects; suspect;
		     suspect = suspect->next)
			consider(best, weigh_suspect(suspects, suspect, parent));
	}
	/* Beside a good reason, a much weaker one only distracts. */
	for (size_t i = 0;
	     i < CAUSES_MAX && best[i].score && 3 * best[i].score >= 2 * best[0].score; i++)
		diagnosis->causes[diagnosis->count++] = cause_of(&best[i], names, result->cwd);
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->count; i++) {
		free(diagnosis->causes[i].why);
		free(diagnosis->causes[i].where);
	}
	free(diagnosis->last_line);
	*diagnosis = (struct diagnosis){0};
}
