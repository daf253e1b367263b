#include "analyze/findings.h"

const struct finding_rule *const rules[RULE_COUNT] = {
	&small_reads_rule,   &small_writes_rule,   &reread_rule,     &reopen_rule,
	&repeated_stat_rule, &failed_lookups_rule, &sync_storm_rule, &fd_leak_rule,
	&random_access_rule, &busy_poll_rule,	   &lock_wait_rule,  &slow_call_rule,
};

/* These bound the cells, which would else grow with the product of files and sites. */
enum { CELLS_PER_FILE = 4, INDEX_MAX = 65536 };

struct indexed_slot {
	struct tally_slot *cell;
	UT_hash_handle hh;
};

static struct tally_slot *add_cell(struct findings *findings, const struct tally_key *key)
{
	struct tally_slot *cell = arena_alloc(&findings->arena, sizeof(*cell));

	cell->key = *key;
	LL_PREPEND(findings->cells, cell);
	findings->cell_count++;
	return cell;
}

/* NULL if the index is full. Calls on no file have one cell for each site, and always fit. */
static struct tally_slot *indexed_cell(struct findings *findings, struct tally_key key)
{
	struct file_state *file = key.origin.state;
	struct indexed_slot *entry = NULL;

	if (!file || file->has_indexed_cells)
		HASH_FIND(hh, findings->index, &key, sizeof(key), entry);
	if (!entry && file && HASH_COUNT(findings->index) >= INDEX_MAX)
		return NULL;
	if (!entry) {
		if (file)
			file->has_indexed_cells = true;
		entry = arena_alloc(&findings->arena, sizeof(*entry));
		entry->cell = add_cell(findings, &key);
		HASH_ADD_KEYPTR(hh, findings->index, &entry->cell->key, sizeof(key), entry);
	}
	return entry->cell;
}

static struct tally_slot *find_cell(struct findings *findings, const struct finding_rule *rule,
				    const struct call_origin *origin)
{
	struct tally_slot **place = origin->state ? &origin->state->cells : NULL;
	struct tally_key key = {rule, *origin};
	struct tally_slot *weakest = NULL, *cell;

	for (size_t i = 0; place && i < CELLS_PER_FILE; i++, place = &cell->next_of_file) {
		cell = *place;
		if (!cell)
			return *place = add_cell(findings, &key);
		if (cell->key.rule == rule && cell->key.origin.site == origin->site &&
		    cell->key.origin.program == origin->program)
			return cell;
		if (!weakest || cell->tally.calls < weakest->tally.calls)
			weakest = cell;
	}
	cell = indexed_cell(findings, key);
	if (cell || !weakest)
		return cell;
	/* Taking over the file's least busy cell still lets a new hot spot be found. */
	findings->dropped_calls += weakest->tally.calls;
	weakest->key = key;
	weakest->tally = (struct rule_tally){0};
	return weakest;
}

static inline void include_measures(struct rule_tally *tally, int64_t least, int64_t most,
				    const char *call)
{
	if (!tally->calls || least < tally->least)
		tally->least = least;
	if (!tally->calls || most > tally->most) {
		size_t length = strnlen(call, sizeof(tally->call) - 1);

		tally->most = most;
		memcpy(tally->call, call, length);
		tally->call[length] = '\0';
	}
}

void findings_tally(struct findings *findings, const struct finding_rule *rule,
		    struct call_origin origin, const struct suspect *suspect)
{
	struct rule_tally *tally = &find_cell(findings, rule, &origin)->tally;

	include_measures(tally, suspect->measure, suspect->measure, suspect->call);
	tally->calls++;
	tally->needless += suspect->needless;
	tally->unfinished += suspect->unfinished;
	add_saturating(&tally->time, suspect->time);
	add_saturating(&tally->bytes, suspect->bytes);
	if (suspect->peer)
		tally->peer = suspect->peer;
}

void tally_merge(struct rule_tally *into, const struct rule_tally *from)
{
	include_measures(into, from->least, from->most, from->call);
	into->calls += from->calls;
	into->needless += from->needless;
	into->unfinished += from->unfinished;
	add_saturating(&into->time, from->time);
	add_saturating(&into->bytes, from->bytes);
	if (from->peer)
		into->peer = from->peer;
}

/*
 * A call that never returns has no duration: it lasts until its thread, its program or the trace
 * ends. A pending one is over once its thread goes on, though a pause may have hidden its return.
 */
static void watch_blocking(const struct access *access, bool unfinished)
{
	__auto_type blocked = &access->thread->blocked;

	if (blocked->call && (unfinished || blocked->is_pending))
		free(TAKE(blocked->call));
	if (!unfinished || access->sample.activity == ACTIVITY_WAIT || !access->state)
		return;
	blocked->call = xstrdup(access->call->row->name);
	blocked->origin = access_origin(access);
	blocked->op = access->call->op;
	blocked->since = access->start;
	blocked->is_pending = access->event->type == EVENT_PENDING;
}

static const struct finding_rule *const *rules_of(struct findings *findings, enum op op)
{
	const struct finding_rule **list = findings->rules_of[op];

	if (!list[0])
		for (size_t i = 0, count = 0; i < RULE_COUNT; i++)
			if (rules[i]->ops & OP_BIT(op))
				list[count++] = rules[i];
	return list;
}

void findings_observe(struct findings *findings, const struct access *access)
{
	bool unfinished = access->event->type == EVENT_PENDING || access->call->dur < 0;
	enum op op = access->call->op < OP_COUNT ? access->call->op : OP_OTHER;

	if (!access->call->async)
		watch_blocking(access, unfinished && !(access->call->flags & CALL_LEFT));
	for (const struct finding_rule *const *rule = rules_of(findings, op); !unfinished && *rule;
	     rule++)
		(*rule)->observe(findings, access);
}

void findings_thread_ends(struct findings *findings, struct thread *thread, int64_t now)
{
	AUTO_FREE char *call = TAKE(thread->blocked.call);
	int64_t time = now - thread->blocked.since;

	if (!call || time < SLOW_CALL_MIN)
		return;

	bool lock = thread->blocked.op == OP_LOCK;

	findings_tally(findings, lock ? &lock_wait_rule : &slow_call_rule, thread->blocked.origin,
		       &(struct suspect){.time = time,
					 .measure = time,
					 .unfinished = true,
					 .peer = lock ? thread->blocked.origin.state->locker : 0,
					 .call = call});
}

/* By then each call that was cut short has had its event, so a pending one did return. */
void findings_thread_leaves(struct findings *findings, struct thread *thread, int64_t now)
{
	if (thread->blocked.is_pending)
		free(TAKE(thread->blocked.call));
	findings_thread_ends(findings, thread, now);
}

/* A site whose files are often come back to keeps them open on purpose. */
static bool is_cached(const struct call_origin *opener)
{
	return opener->site->revisits >= FD_LEAK_SPARE && opener->state &&
	       opener->state->key.row->kind == KIND_FILE;
}

void findings_process_ends(struct findings *findings, const struct process_state *process)
{
	int fd_count = 0;

	for (const struct descriptor *each = process->descriptors; each; each = each->hh.next)
		if (each->opener.site && !is_cached(&each->opener))
			findings_tally(findings, &fd_leak_rule, each->opener,
				       &(struct suspect){.time = each->open_time,
							 .needless = ++fd_count > FD_LEAK_SPARE,
							 .call = "open"});
}

void put_on_files(struct buffer *out, const struct cause *cause)
{
	if (cause->file)
		buffer_printf(out, " on %s", cause->what);
}

void put_transfers(struct buffer *out, const struct rule_tally *sum, const char *noun)
{
	buffer_printf(out, "%s of %s%s", counted(sum->calls, noun).text,
		      sum->least == sum->most ? "" : "about ",
		      in_bytes(sum->bytes / sum->calls).text);
}

void findings_deinit(struct findings *findings)
{
	HASH_CLEAR(hh, findings->index);
	arena_deinit(&findings->arena);
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->list[i].evidence);
		free(findings->list[i].advice);
		free(findings->list[i].where);
		free(findings->list[i].cause);
	}
	free(findings->list);
}
