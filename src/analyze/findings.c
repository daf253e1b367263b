#include "analyze/findings.h"

const struct rule *const rules[RULE_COUNT] = {
	&small_reads_rule,   &small_writes_rule,   &reread_rule,     &reopen_rule,
	&repeated_stat_rule, &failed_lookups_rule, &sync_storm_rule, &fd_leak_rule,
	&random_access_rule, &busy_poll_rule,	   &lock_wait_rule,  &slow_call_rule,
};

static struct tally *find_tally(struct findings *findings, const struct cell_key *key)
{
	struct cell *cell = findings->latest;

	if (!cell || memcmp(&cell->key, key, sizeof(*key)) != 0)
		HASH_FIND(hh, findings->cells, key, sizeof(*key), cell);
	if (!cell) {
		cell = NEW(struct cell);
		cell->key = *key;
		HASH_ADD(hh, findings->cells, key, sizeof(*key), cell);
	}
	findings->latest = cell;
	return &cell->tally;
}

static inline void include_measures(struct tally *tally, int64_t least, int64_t most,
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

void findings_tally(struct findings *findings, const struct rule *rule, struct origin origin,
		    const struct suspect *suspect)
{
	struct tally *tally = find_tally(findings, &(struct cell_key){rule, origin});

	include_measures(tally, suspect->measure, suspect->measure, suspect->call);
	tally->calls++;
	tally->needless += suspect->needless;
	tally->unfinished += suspect->unfinished;
	add_saturating(&tally->time, suspect->time);
	add_saturating(&tally->bytes, suspect->bytes);
	if (suspect->peer)
		tally->peer = suspect->peer;
}

void tally_merge(struct tally *into, const struct tally *from)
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

/* A call that never returns has no duration: it lasts until its thread or the trace ends. */
static void watch_blocking(const struct access *access, bool unfinished)
{
	__auto_type blocked = &access->thread->blocked;

	if (blocked->call && (unfinished || blocked->since == access->start))
		free(TAKE(blocked->call));
	if (!unfinished || access->sample.activity == ACTIVITY_WAIT || !access->state)
		return;
	blocked->call = xstrdup(access->call->row->name);
	blocked->origin = access_origin(access);
	blocked->op = access->call->op;
	blocked->since = access->start;
}

void findings_observe(struct findings *findings, const struct access *access)
{
	bool unfinished = access->event->type == EVENT_PENDING || access->call->dur < 0;
	unsigned op = OP_BIT(access->call->op < OP_COUNT ? access->call->op : OP_OTHER);

	if (!access->call->async)
		watch_blocking(access, unfinished);
	for (size_t i = 0; !unfinished && i < RULE_COUNT; i++)
		if (rules[i]->ops & op)
			rules[i]->observe(findings, access);
}

void findings_thread_ends(struct findings *findings, const struct thread *thread, int64_t now)
{
	int64_t time = now - thread->blocked.since;

	if (!thread->blocked.call || time < SLOW_CALL_MIN)
		return;

	bool lock = thread->blocked.op == OP_LOCK;

	findings_tally(findings, lock ? &lock_wait_rule : &slow_call_rule, thread->blocked.origin,
		       &(struct suspect){.time = time,
					 .measure = time,
					 .unfinished = true,
					 .peer = lock ? thread->blocked.origin.state->locker : 0,
					 .call = thread->blocked.call});
}

void findings_process_ends(struct findings *findings, const struct process *process)
{
	int fd_count = 0;

	for (const struct descriptor *each = process->descriptors; each; each = each->hh.next)
		if (each->opener.site)
			findings_tally(findings, &fd_leak_rule, each->opener,
				       &(struct suspect){.time = each->open_time,
							 .needless = ++fd_count > FD_LEAK_SPARE,
							 .call = "open"});
}

void put_transfers(struct buffer *out, const struct tally *sum, const char *noun)
{
	buffer_printf(out, "%s of %s%s", counted(sum->calls, noun).text,
		      sum->least == sum->most ? "" : "about ",
		      in_bytes(sum->bytes / sum->calls).text);
}

void findings_deinit(struct findings *findings)
{
	HASH_RELEASE(findings->cells, free);
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->list[i].evidence);
		free(findings->list[i].advice);
		free(findings->list[i].where);
		free(findings->list[i].cause);
	}
	free(findings->list);
}
