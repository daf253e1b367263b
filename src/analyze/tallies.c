#include "analyze/tallies.h"

/* These bound the slots, which would otherwise grow with the product of files and sites. */
enum { SLOTS_PER_FILE = 4, INDEX_MAX = 65536 };

struct indexed_slot {
	struct tally_slot *slot;
	UT_hash_handle hh;
};

struct call_name {
	UT_hash_handle hh;
	char text[];
};

static struct tally_slot *add_slot(struct tallies *tallies, const struct tally_key *key)
{
	struct tally_slot *slot = arena_alloc(&tallies->arena, sizeof(*slot));

	slot->key = *key;
	LL_PREPEND(tallies->slots, slot);
	tallies->slot_count++;
	return slot;
}

/* NULL if the index is full. Calls on no file have one slot for each site, and always fit. */
static struct tally_slot *indexed_slot(struct tallies *tallies, struct tally_key key)
{
	struct file_state *file = tallies->temporary ? NULL : key.origin.state;
	struct indexed_slot *entry = NULL;

	if (!file || file->has_indexed_slots)
		HASH_FIND(hh, tallies->index, &key, sizeof(key), entry);
	if (!entry && file && HASH_COUNT(tallies->index) >= INDEX_MAX)
		return NULL;
	if (!entry) {
		if (file)
			file->has_indexed_slots = true;
		entry = arena_alloc(&tallies->arena, sizeof(*entry));
		entry->slot = add_slot(tallies, &key);
		HASH_ADD_KEYPTR(hh, tallies->index, &entry->slot->key, sizeof(key), entry);
	}
	return entry->slot;
}

static struct tally_slot *find_slot(struct tallies *tallies, const struct finding_rule *rule,
				    const struct call_origin *origin)
{
	struct tally_slot **place =
		origin->state && !tallies->temporary ? &origin->state->slots : NULL;
	struct tally_key key = {rule, *origin};
	struct tally_slot *weakest = NULL, *slot;

	for (size_t i = 0; place && i < SLOTS_PER_FILE; i++, place = &slot->next_of_file) {
		slot = *place;
		if (!slot)
			return *place = add_slot(tallies, &key);
		if (slot->key.rule == rule && slot->key.origin.site == origin->site &&
		    slot->key.origin.program == origin->program)
			return slot;
		if (!weakest || slot->tally.calls < weakest->tally.calls)
			weakest = slot;
	}
	slot = indexed_slot(tallies, key);
	if (slot || !weakest)
		return slot;
	/* Taking over the file's least busy slot still lets a new hot spot be found. */
	tallies->dropped_calls += weakest->tally.calls;
	weakest->key = key;
	weakest->tally = (struct rule_tally){0};
	return weakest;
}

/* A copy of `name` that outlives the trace which it came from. */
static const char *keep_name(struct tallies *tallies, const struct rule_tally *tally,
			     const char *name)
{
	struct call_name *kept;

	if (tally->call && strcmp(tally->call, name) == 0)
		return tally->call;

	size_t length = strlen(name);

	HASH_FIND(hh, tallies->call_names, name, length, kept);
	if (!kept) {
		kept = xcalloc(1, sizeof(*kept) + length + 1);
		memcpy(kept->text, name, length + 1);
		HASH_ADD_KEYPTR(hh, tallies->call_names, kept->text, length, kept);
	}
	return kept->text;
}

static inline void count_name(struct rule_tally *tally, const char *name, int64_t calls)
{
	for (struct named_count *each = tally->names; each < tally->names + TALLY_NAMES; each++) {
		if (!each->name || each->name == name || strcmp(each->name, name) == 0) {
			each->name = name;
			each->calls += calls;
			return;
		}
	}
}

static inline void include_measures(struct rule_tally *tally, int64_t least, int64_t most,
				    const char *call)
{
	if (!tally->calls || least < tally->least)
		tally->least = least;
	if (!tally->calls || most > tally->most) {
		tally->most = most;
		tally->call = call;
	}
}

void tallies_add_related(struct tallies *tallies, const struct finding_rule *rule,
			 struct call_origin origin, int64_t time)
{
	add_saturating(&find_slot(tallies, rule, &origin)->tally.related_time, time);
}

void tallies_add(struct tallies *tallies, const struct finding_rule *rule,
		 struct call_origin origin, const struct suspect *suspect)
{
	struct rule_tally *tally = &find_slot(tallies, rule, &origin)->tally;
	const char *name = keep_name(tallies, tally, suspect->call);

	include_measures(tally, suspect->measure, suspect->measure, name);
	count_name(tally, name, 1);
	for (size_t i = 0; i < TALLY_MARKS; i++)
		tally->marked[i] += suspect->marks[i];
	tally->calls++;
	tally->longest = MAX(tally->longest, suspect->time);
	tally->needless += suspect->needless;
	tally->unfinished += suspect->unfinished;
	add_saturating(&tally->time, suspect->time);
	add_saturating(&tally->untraced_time, suspect->untraced_time ?: suspect->time);
	add_saturating(&tally->bytes, suspect->bytes);
	if (suspect->peer)
		tally->peer = suspect->peer;
}

void tally_merge(struct rule_tally *into, const struct rule_tally *from)
{
	if (!from->calls)
		return;
	include_measures(into, from->least, from->most, from->call);
	for (size_t i = 0; i < TALLY_NAMES && from->names[i].name; i++)
		count_name(into, from->names[i].name, from->names[i].calls);
	for (size_t i = 0; i < TALLY_MARKS; i++)
		into->marked[i] += from->marked[i];
	add_saturating(&into->related_time, from->related_time);
	into->calls += from->calls;
	into->longest = MAX(into->longest, from->longest);
	into->needless += from->needless;
	into->unfinished += from->unfinished;
	add_saturating(&into->time, from->time);
	add_saturating(&into->untraced_time, from->untraced_time);
	add_saturating(&into->bytes, from->bytes);
	if (from->peer)
		into->peer = from->peer;
}

void tallies_deinit(struct tallies *tallies)
{
	HASH_CLEAR(hh, tallies->index);
	HASH_RELEASE(tallies->call_names, free);
	arena_deinit(&tallies->arena);
}
