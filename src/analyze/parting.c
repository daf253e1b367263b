#include "analyze/parting.h"

#include <errno.h>

#include "base/match.h"
#include "filetree/lookup.h"

enum { OUTCOMES_MAX = 50000, SEARCH_STEPS_MAX = 256 };

struct outcomes_sink {
	struct sink sink;
	struct outcomes *outcomes;
};

static const char *make_key(struct buffer *key, char action, const struct text *path)
{
	key->size = 0;
	buffer_putc(key, action);
	buffer_put(key, path->data, path->size);
	return key->data;
}

/* Of the calls on an fd only writes count, as the first that fails. */
static int outcomes_write(struct sink *sink, const struct event *event)
{
	struct outcomes *outcomes = container_of(sink, struct outcomes_sink, sink)->outcomes;
	const struct call_event *call = &event->call;
	struct buffer *key = &outcomes->scratch;
	struct outcome_entry *entry;

	if (event->type != EVENT_CALL || !(call->flags & CALL_RETURNED) ||
	    HASH_COUNT(outcomes->table) >= OUTCOMES_MAX)
		return 0;

	bool write_failed = call->op == OP_WRITE && call->error && call->error != EAGAIN &&
			    call->error != EINTR;
	const struct file *file = write_failed ? call->source.file : file_named(call, ROLE_SOURCE);

	if (!file || !file->path || file->path->data[0] != '/')
		return 0;
	make_key(key, (char)call->row->action, file->path);
	HASH_FIND(hh, outcomes->table, key->data, key->size, entry);
	if (entry)
		return 0;
	entry = NEW(struct outcome_entry);
	*entry = (struct outcome_entry){
		.key = text_new(key->data, key->size),
		.path = text_ref(file->path),
		.error = call->error,
		.pid = event->pid,
		.time = event->ts,
		.stack = stack_ref(event->stack),
	};
	strncpy(entry->call, call->row->name, sizeof(entry->call) - 1);
	HASH_ADD_KEYPTR(hh, outcomes->table, entry->key->data, entry->key->size, entry);
	return 0;
}

static int outcomes_finish(struct sink *sink)
{
	free(container_of(sink, struct outcomes_sink, sink));
	return 0;
}

struct sink *outcomes_sink_new(struct outcomes *outcomes)
{
	struct outcomes_sink *gatherer = NEW(struct outcomes_sink);

	*gatherer = (struct outcomes_sink){{outcomes_write, NULL, outcomes_finish}, outcomes};
	return &gatherer->sink;
}

static void entry_free(struct outcome_entry *entry)
{
	text_unref(entry->key);
	text_unref(entry->path);
	stack_unref(entry->stack);
	free(entry);
}

void outcomes_deinit(struct outcomes *outcomes)
{
	HASH_RELEASE(outcomes->table, entry_free);
	buffer_deinit(&outcomes->scratch);
}

/* An entry under a name that holds in both runs. */
struct indexed_outcome {
	struct text *key;
	const struct outcome_entry *entry;
	UT_hash_handle hh;
};

static const struct outcome_entry *index_find(const struct indexed_outcome *index,
					      const struct text *key)
{
	const struct indexed_outcome *found;

	HASH_FIND(hh, index, key->data, key->size, found);
	return found ? found->entry : NULL;
}

/* Takes over the key. */
static void index_add(struct indexed_outcome **index, struct text *key,
		      const struct outcome_entry *entry)
{
	if (index_find(*index, key))
		return text_unref(key);

	struct indexed_outcome *added = NEW(struct indexed_outcome);

	*added = (struct indexed_outcome){.key = key, .entry = entry};
	HASH_ADD_KEYPTR(hh, *index, key->data, key->size, added);
}

static void indexed_free(struct indexed_outcome *indexed)
{
	text_unref(indexed->key);
	free(indexed);
}

static struct text *common_key(const struct outcome_entry *entry, const struct names *own,
			       const struct names *other)
{
	AUTO_TEXT struct text *path = names_generalize(own, other, entry->path);
	AUTO_BUFFER struct buffer key = {0};

	make_key(&key, entry->key->data[0], path);
	return text_new(key.data, key.size);
}

static struct text *name_key(const struct outcome_entry *entry)
{
	return text_from(last_component(entry->path->data));
}

/* The tries that worked, by their last component. */
static struct indexed_outcome *index_finds(const struct outcomes *outcomes)
{
	struct indexed_outcome *index = NULL;

	for (const struct outcome_entry *entry = outcomes->table; entry; entry = entry->hh.next)
		if (!entry->error)
			index_add(&index, name_key(entry), entry);
	return index;
}

/* Where the search of which `miss` is a step ended well; or NULL. It ends as another file is
 * opened. */
static const struct outcome_entry *end_of_search(const struct outcome_entry *miss)
{
	const struct outcome_entry *entry = miss->hh.next;

	for (size_t steps = 0; entry && steps < SEARCH_STEPS_MAX; entry = entry->hh.next, steps++) {
		if (entry->error || entry->pid != miss->pid)
			continue;
		if (strcmp(last_component(entry->path->data), last_component(miss->path->data)) ==
		    0)
			return entry;
		if (entry->key->data[0] == DOES_OPEN)
			break;
	}
	return NULL;
}

/* How well a difference explains a failure, the best first. */
enum parting_kind { WORKS_THEN_FAILS, OTHER_OUTCOME, ONLY_BAD_TRIES, PARTING_KIND_COUNT };

struct parting find_parting(const struct outcomes *good, const struct names *good_names,
			    const struct outcomes *bad, const struct names *bad_names)
{
	struct indexed_outcome *tries = NULL, *good_finds = index_finds(good),
			       *bad_finds = index_finds(bad);
	struct parting first[PARTING_KIND_COUNT] = {0};

	for (const struct outcome_entry *entry = good->table; entry; entry = entry->hh.next)
		index_add(&tries, common_key(entry, good_names, bad_names), entry);
	for (const struct outcome_entry *entry = bad->table; entry && !first[0].bad;
	     entry = entry->hh.next) {
		AUTO_TEXT struct text *key = common_key(entry, bad_names, good_names);
		AUTO_TEXT struct text *name = name_key(entry);
		const struct outcome_entry *twin = index_find(tries, key);
		bool never_found = entry->error == ENOENT && !index_find(bad_finds, name);

		/* The good run may have found the name in a place where the bad one never looks. */
		if (never_found && !twin)
			twin = index_find(good_finds, name);
		else if (never_found && twin->error)
			twin = end_of_search(twin) ?: twin;
		if (twin && twin->error == entry->error)
			continue;

		/* What the good run has left behind, or has found first, is no harm in itself. */
		bool fails = entry->error && entry->error != EEXIST &&
			     (entry->error != ENOENT || never_found);
		enum parting_kind kind = fails && (twin ? !twin->error : entry->error != ENOENT)
						 ? WORKS_THEN_FAILS
					 : twin ? OTHER_OUTCOME
						: ONLY_BAD_TRIES;

		if (!first[kind].bad)
			first[kind] = (struct parting){twin, entry};
	}
	HASH_RELEASE(tries, indexed_free);
	HASH_RELEASE(good_finds, indexed_free);
	HASH_RELEASE(bad_finds, indexed_free);
	for (size_t kind = 0; kind < PARTING_KIND_COUNT; kind++)
		if (first[kind].bad)
			return first[kind];
	return (struct parting){0};
}
