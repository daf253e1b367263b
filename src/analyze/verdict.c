#include "analyze/verdict.h"

#include "analyze/hangs.h"
#include "analyze/wording.h"
#include "base/match.h"
#include "event/filter.h"

/* I/O that takes less than one in this many parts of the wall time is not the problem. */
enum { NOTABLE_PART = 5 };

static void put_site(struct buffer *out, const struct call_site *site)
{
	if (site && site->frame)
		buffer_printf(out, ", from %s", (site->culprit_label ?: site->row.key)->data);
}

/* Returns the busiest channel of the peer with the largest share, which it puts in `*share`. */
static const struct channel *leading_peer(const struct channels *channels, int64_t *share)
{
	struct leaders peers = {0};
	const struct channel *busiest = NULL;

	for (size_t i = 0; i < channels->table.count; i++)
		if (channel_at(channels, i)->peer)
			leaders_add(&peers, channel_at(channels, i)->peer,
				    channel_at(channels, i)->share);

	const struct row *peer = leaders_first(&peers, 0);

	*share = 0;
	for (size_t i = 0; peer && i < channels->table.count; i++) {
		const struct channel *channel = channel_at(channels, i);

		if (channel->peer != peer)
			continue;
		add_saturating(share, channel->share);
		if (!busiest || channel->share > busiest->share)
			busiest = channel;
	}
	return busiest;
}

static void put_peer(struct buffer *out, const struct account *account,
		     const struct analysis_result *result)
{
	int64_t all = result->account[PART_PEER], share;
	const struct channel *channel = leading_peer(&account->channels, &share);
	bool alone = channel && share >= all - all / 10;

	buffer_printf(out, "%s waiting for ", show_share(alone ? share : all, result->wall).text);
	if (!alone)
		buffer_puts(out, "peers");
	if (!channel)
		return;
	if (!alone)
		buffer_printf(out, ", %s for ", show_share(share, result->wall).text);
	if (channel->accepted)
		buffer_puts(out, "clients of ");
	else if (channel->row->kind == KIND_PIPE && channel->peer->key->data[0] != '/')
		buffer_puts(out, "the ");
	buffer_puts(out, channel->peer->key->data);
	put_site(out, channel->site);
}

static void put_blame(struct buffer *out, const struct blame *blame,
		      const struct analysis_result *result, const char *preposition)
{
	const struct row *file = leaders_first(&blame->files, blame->time);

	if (file)
		buffer_printf(out, "%s %s", preposition, path_from(result->cwd, file->key->data));
	put_site(out, leaders_first(&blame->sites, blame->time));
}

static void put_faults(struct buffer *out, const struct analysis_result *result)
{
	int64_t faults = result->totals.counters.major_faults;

	buffer_printf(out, ", most of it in %s", counted(faults, "major fault").text);
	for (size_t i = 0; i < result->rows[BY_FILE].count; i++) {
		const struct row *file = result->rows[BY_FILE].items[i];

		if (file->counters.major_faults > faults / 2)
			buffer_printf(out, " on %s", path_from(result->cwd, file->key->data));
	}
}

static void put_part(struct buffer *out, const struct account *account,
		     const struct analysis_result *result, enum account_part part)
{
	static const char *const phrases[PART_COUNT] = {
		[PART_CPU] = "computing",
		[PART_FILE] = "in file I/O",
		[PART_LOCK] = "waiting for a lock",
		[PART_IDLE] = "idle (sleeps, timers, or waiting for work)",
		[PART_TRACING] = "tracing's own",
		[PART_UNKNOWN] = "unknown",
	};

	if (part == PART_PEER)
		return put_peer(out, account, result);
	buffer_printf(out, "%s %s", show_share(result->account[part], result->wall).text,
		      phrases[part]);
	if (part == PART_LOCK)
		put_blame(out, &account->locks, result, " on");
	if (part == PART_FILE && account->fault_time > account->files.time)
		put_faults(out, result);
	else if (part == PART_FILE)
		put_blame(out, &account->files, result, ", most on");
	if (part == PART_UNKNOWN)
		buffer_puts(out, result->has_usage ? " (calls or processes were left out)"
						   : " (the trace has no CPU times or polls)");
}

static enum account_part largest(const int64_t *parts, enum account_part first,
				 enum account_part last)
{
	enum account_part most = first;

	for (enum account_part part = first; part <= last; part++)
		if (parts[part] > parts[most])
			most = part;
	return most;
}

/* The peer that has left a request unanswered for longest, if for over `least`; or NULL. */
static const struct channel *silent_peer(const struct channels *channels, int64_t least)
{
	const struct channel *silent = NULL;

	for (size_t i = 0; i < channels->table.count; i++) {
		const struct channel *channel = channel_at(channels, i);

		if (channel->peer && channel->unanswered > (silent ? silent->unanswered : least))
			silent = channel;
	}
	return silent;
}

/* The account counts the sleeps between the attempts as idle. NULL if they are under `least`. */
static const struct finding *retried_lock(const struct analysis_result *result, int64_t least)
{
	for (size_t i = 0; i < result->finding_count; i++) {
		const struct finding *each = &result->findings[i];

		if (strcmp(each->id, "lock-wait") == 0 && each->path && each->time >= least)
			return each;
	}
	return NULL;
}

/* A poll of several fds that has not returned is idle too, though a reply may be overdue. */
static const struct stuck_thread *polls_connection(const struct hangs *hangs, int64_t least)
{
	for (size_t i = 0; i < hangs->blocked_count; i++) {
		const char *endpoint = text_string(hangs->blocked[i]->endpoint) ?: "";

		if (hangs->blocked[i]->dur >= least && has_prefix(endpoint, "TCP") &&
		    strstr(endpoint, "->"))
			return hangs->blocked[i];
	}
	return NULL;
}

/* Adds what may lie behind much idle time. False if nothing is known. */
static bool put_hidden_wait(struct buffer *out, const struct account *account,
			    const struct analysis_result *result, int64_t notable)
{
	const struct channel *silent = silent_peer(&account->channels, notable);
	const struct finding *lock =
		result->account[PART_LOCK] < notable ? retried_lock(result, notable) : NULL;
	const struct stuck_thread *thread = polls_connection(result->hangs, result->wall / 2);

	if (silent)
		buffer_printf(out, "; no reply in %s from %s", show_time(silent->unanswered).text,
			      silent->peer->key->data);
	else if (lock)
		buffer_printf(out, "; %s in retries for a lock on %s", show_time(lock->time).text,
			      path_from(result->cwd, lock->path->data));
	else if (thread)
		buffer_printf(out, "; still waiting on %s", thread->endpoint->data);
	return silent || lock || thread;
}

/* The account knows nothing of circles, and counts state D as idle or unknown. Or NULL. */
static char *word_hang(const struct analysis_result *result)
{
	const struct hangs *hangs = result->hangs;
	const struct stuck_thread *first = hangs->blocked_count ? hangs->blocked[0] : NULL;
	int64_t deadlocked = 0;

	for (size_t i = 0; i < hangs->blocked_count; i++)
		deadlocked += hangs->blocked[i]->deadlocked;
	if (deadlocked)
		return xasprintf("deadlock: %s %s", counted(deadlocked, "thread").text,
				 deadlocked == 1 ? "waits for itself" : "wait for each other");
	if (!first || first->state != 'D' || first->dur < result->wall / 2 ||
	    hangs->blocked_count < result->threads)
		return NULL;
	return xasprintf("blocked: %s (pid %d) in %s, in state D (uninterruptible)",
			 text_string(first->comm) ?: "?", first->pid,
			 text_string(first->call) ?: "the kernel");
}

static char *word_verdict(const struct account *account, const struct analysis_result *result)
{
	const int64_t *parts = result->account;
	enum account_part most = largest(parts, PART_CPU, PART_UNKNOWN);
	enum account_part io = largest(parts, PART_FILE, PART_LOCK);
	int64_t notable = result->wall / NOTABLE_PART;
	int64_t all_io = parts[PART_FILE] + parts[PART_PEER] + parts[PART_LOCK];
	AUTO_BUFFER struct buffer out = {0};

	/* Where the window of time that was asked for is gone, nothing else is worth a verdict. */
	for (size_t i = 0; i < result->warning_count && !result->totals.counters.calls; i++)
		if (has_prefix(result->warnings[i], WINDOW_NOT_HELD))
			return xstrdup(result->warnings[i]);
	if (result->untimed)
		return xstrdup(
			"unknown: the log does not time its calls, so they are ranked by count");
	if (!result->wall)
		return xstrdup("nothing was recorded");
	put_part(&out, account, result, most);
	if (parts[PART_IDLE] >= notable && put_hidden_wait(&out, account, result, notable))
		return xstrdup(buffer_string(&out));
	if (most != io && all_io >= notable) {
		buffer_puts(&out, "; ");
		put_part(&out, account, result, io);
	} else if ((most == PART_CPU || most == PART_IDLE) &&
		   all_io + parts[PART_UNKNOWN] + parts[PART_TRACING] / 2 < notable) {
		buffer_puts(&out, ": not an I/O problem");
	}
	return xstrdup(buffer_string(&out));
}

static void charge_wait(struct tree_entry *waiter, struct tree_entry *cause, int64_t time)
{
	if (waiter)
		add_saturating(&waiter->waited, time);
	if (cause && waiter)
		cause->awaited = MAX(cause->awaited, time);
}

/* The stage that keeps another waiting for long, and seldom waits on a pipe itself. */
static char *word_bottleneck(const struct channels *channels, const struct analysis_result *result)
{
	const struct tree_entry *slowest = NULL;

	for (size_t i = 0; i < channels->table.count; i++) {
		const struct channel *pipe = channel_at(channels, i);

		if (pipe->row->kind != KIND_PIPE || pipe_reader(pipe) == pipe_writer(pipe))
			continue;
		charge_wait(pipe_reader(pipe), pipe_writer(pipe), pipe->read_wait);
		charge_wait(pipe_writer(pipe), pipe_reader(pipe), pipe->write_wait);
	}
	for (size_t i = 0; i < result->tree_size; i++) {
		const struct tree_entry *stage =
			container_of(result->tree[i], struct tree_entry, node);

		if (stage->awaited > result->wall / 2 && stage->waited < stage->awaited / 2 &&
		    (!slowest || stage->waited < slowest->waited))
			slowest = stage;
	}
	if (!slowest)
		return NULL;
	return xasprintf(
		"%s (pid %d) is the bottleneck: the other end of its pipe waited %s for it",
		process_short_name(&slowest->node), slowest->node.pid,
		show_time(slowest->awaited).text);
}

void verdict_conclude(struct account *account, struct analysis_result *result)
{
	free(result->verdict);
	free(result->bottleneck);
	result->verdict = word_hang(result);
	result->is_hung = result->verdict;
	if (!result->is_hung)
		result->verdict = word_verdict(account, result);
	result->bottleneck = word_bottleneck(&account->channels, result);
}
