#include "analyze/files.h"

#include "base/match.h"

bool visitors_return(struct visitors *visitors, uint32_t ordinal)
{
	bool known = visitors->latest == ordinal;

	visitors->latest = ordinal;
	if (ordinal > visitors->newest) {
		uint32_t ahead = ordinal - visitors->newest;

		visitors->recent = ahead < 64 ? visitors->recent << ahead : 0;
		visitors->newest = ordinal;
	}
	if (visitors->newest - ordinal < 64) {
		uint64_t bit = UINT64_C(1) << (visitors->newest - ordinal);

		known |= (visitors->recent & bit) != 0;
		visitors->recent |= bit;
	}
	return known;
}

void file_state_changed(struct file_state *state)
{
	state->version++;
}

static struct file_state *find_state(struct file_states *files, const struct run *run,
				     const struct file *file)
{
	struct text *path = file->path;
	struct file_key key = {.row = row_table_get(files->rows, path), .run = run->index};
	void **latest = row_attachment(key.row);
	struct file_state *state = *latest;

	/* The calls that follow will need these, which by now have left the cache. */
	__builtin_prefetch(key.row->latency.counts);
	__builtin_prefetch(key.row->sizes.counts);
	if (state && state->key.run != key.run)
		HASH_FIND(hh, files->table, &key, sizeof(key), state);
	if (!state) {
		state = arena_alloc(&files->rows->arena, sizeof(*state));
		state->key = key;
		state->runtime = runtime_file_of(run, file);
		state->generated =
			has_prefix(path->data, "/proc/") || has_prefix(path->data, "/sys/");
		HASH_ADD(hh, files->table, key, sizeof(key), state);
	}
	__builtin_prefetch(state->slots);
	__builtin_prefetch(state->rule_states);
	*latest = state;
	return state;
}

static void learn(struct file_state *state, const struct event *event, const struct file *file)
{
	struct row *row = state->key.row;

	if (file->kind > KIND_UNKNOWN && file->kind < KIND_COUNT)
		row->kind = file->kind;
	row->deleted |= file->flags & FILE_DELETED;
	if (!row->fstype)
		row->fstype = text_ref(file->fstype);
	if (file->endpoint)
		text_replace(&row->endpoint, text_ref(file->endpoint));
	if (!row->comm)
		row->comm = text_ref(event->comm);
}

struct file_state *file_state_of(struct file_states *files, const struct event *event,
				 const struct file *file)
{
	if (!file || !file->path)
		return NULL;

	__auto_type slot = &files->cache[file->serial % FILE_CACHE_SIZE];

	if (!slot->state || slot->serial != file->serial) {
		slot->serial = file->serial;
		slot->state = find_state(files, event->run, file);
		learn(slot->state, event, file);
	}
	return slot->state;
}

void file_states_deinit(struct file_states *files)
{
	HASH_CLEAR(hh, files->table);
}
