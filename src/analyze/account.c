#include "analyze/account.h"

#include "base/clock.h"

/* A call that need not wait is taken to use a CPU for at most this, and a nanosecond per byte. */
#define CALL_CPU_TIME (50 * MICROSECOND)
/* The most time that one major fault is charged with: waiting, and in the kernel. */
#define FAULT_WAIT (10 * MILLISECOND)
#define FAULT_CPU_TIME (2 * MILLISECOND)
#define SYSTEM_TIME_KEPT (20 * MILLISECOND)
#define DELAY_KEPT (50 * MILLISECOND)

enum { GAPS_KEPT = 4, FEWEST_INSTANT_CALLS = 20 };

/* Time in a stretch that nothing explained. */
struct unexplained {
	struct stretch stretch;
	int64_t time;
};

struct thread_account {
	struct task_key key;
	int64_t sampled_at; /* its latest usage event, or its start */
	/* Since then: its time in calls, and how much of that was on a CPU. */
	int64_t in_calls, cpu_in_calls;
	int64_t stop_cost;
	int64_t delay_left;		    /* see stop_delay() */
	int64_t system_left;		    /* see fault_cpu_time() */
	struct unexplained gaps[GAPS_KEPT]; /* the newest first */
	int64_t timeouts_since; /* its first idle poll since one that a peer ended; or 0 */
	struct channel *asked;	/* the latest open one that it sent a request on; or NULL */
	struct {
		int64_t since;
		enum load load; /* LOAD_COUNT if there is no such call, or it is idle */
		struct channel *channel;
	} pending;
	UT_hash_handle hh;
};

static struct thread_account *thread_of(struct account *account, const struct event *event,
					pid_t tid)
{
	struct task_key key = {event->run->index, tid};
	struct thread_account *thread = account->latest;

	if (!thread || thread->key.run != key.run || thread->key.id != key.id)
		HASH_FIND(hh, account->threads, &key, sizeof(key), thread);
	if (!thread) {
		thread = NEW(struct thread_account);
		thread->key = key;
		thread->sampled_at =
			bounded(event->type == EVENT_SPAWN ? event->ts : event->run->shift);
		thread->pending.load = LOAD_COUNT;
		HASH_ADD(hh, account->threads, key, sizeof(key), thread);
	}
	return account->latest = thread;
}

/* The part before the latest usage event was told of there. */
static void note_in_call(struct thread_account *thread, struct stretch call, int64_t cpu)
{
	int64_t time = MAX(call.end - MAX(call.start, thread->sampled_at), 0);

	thread->in_calls = bounded(thread->in_calls + time);
	thread->cpu_in_calls = bounded(thread->cpu_in_calls + MIN(cpu, time));
}

static void blame_call(struct blame *blame, const struct access *access)
{
	add_saturating(&blame->time, access->sample.time);
	leaders_add(&blame->sites, access->site, access->sample.time);
	if (access->state)
		leaders_add(&blame->files, access->state->key.row, access->sample.time);
}

/* Counts the call on its channels. Returns the one that it may have waited for, or NULL. */
static struct channel *count_on_channels(struct account *account, const struct access *access)
{
	const struct call_event *call = access->call;
	struct channels *channels = &account->channels;
	struct tree_entry *process = tree_entry_of(&account->tree, access->event);
	struct channel *source = access->stream ? channel_of_state(channels, access->state) : NULL;
	struct channel *target = call->op == OP_COPY && is_stream(call->target.file)
					 ? channel_of_state(channels, access->target)
					 : NULL;

	if (access->event->type == EVENT_PENDING)
		return target ?: source;
	if (source)
		channel_add_call(source, access, process, call->op == OP_WRITE);
	if (target)
		channel_add_call(target, access, process, true);
	return target ?: source;
}

/* LOAD_COUNT for a call that is idle. */
static enum load load_of(struct account *account, const struct access *access, bool waited,
			 struct channel **channel)
{
	const struct call_event *call = access->call;

	if (call->op == OP_LOCK && waited)
		return LOAD_LOCK;
	if (access->sample.activity != ACTIVITY_WAIT)
		return access->sample.activity == ACTIVITY_OTHER ? LOAD_COUNT : LOAD_FILE;
	*channel = count_on_channels(account, access);
	if (!*channel || call->row->action == DOES_ACCEPT || (*channel)->row->kind == KIND_OTHER)
		return LOAD_COUNT;
	if (!waited)
		return call->async ? LOAD_COUNT : LOAD_TRANSFER;
	return channel_is_idle(&account->channels, *channel,
			       tree_entry_of(&account->tree, access->event))
		       ? LOAD_COUNT
		       : LOAD_PEER;
}

static void note_client(struct account *account, const struct access *access)
{
	struct channel *client =
		channel_of_wait(&account->channels,
				&(struct account_event){.path = access->call->result->path->data,
							.endpoint = "",
							.file_kind = KIND_SOCKET});

	client->accepted = true;
}

static void note_request(struct thread_account *thread, const struct access *access,
			 struct channel *channel)
{
	if (access->call->op == OP_CLOSE && channel == thread->asked)
		thread->asked = NULL;
	else if (access->call->op != OP_CLOSE && channel_awaits_reply(channel))
		thread->asked = channel;
}

/*
 * The part of a file call's time that went into waiting for a CPU at its stops. Calls that cannot
 * block show the mean, as far as the scheduler's figures bear it out: on FUSE a close does block.
 * It comes in few long waits, so what one call does not use is kept.
 */
static int64_t stop_delay(struct account *account, struct thread_account *thread,
			  const struct access *access, int64_t blocked)
{
	if (!call_stopped(access->call))
		return 0;
	if (access_is_instant(access)) {
		account->instant.calls++;
		add_saturating(&account->instant.time, blocked);
	}
	account->stalled.calls++;

	int64_t mean =
		MIN(account->instant.time / MAX(account->instant.calls, FEWEST_INSTANT_CALLS),
		    account->stalled.time / account->stalled.calls);
	int64_t allowed = thread->delay_left + MIN(mean, DELAY_KEPT - thread->delay_left);
	int64_t taken = MIN(allowed, blocked);

	thread->delay_left = allowed - taken;
	return taken;
}

void account_add_call(struct account *account, const struct access *access)
{
	const struct event *event = access->event;
	const struct call_event *call = access->call;

	/* A poll has an event of its own, which names the file. */
	if (call->op == OP_WAIT && call->row->classes & CLASS_WAIT)
		return;

	struct thread_account *thread = thread_of(account, event, event->tid);
	int64_t time = access->sample.time, cost = MAX(access->end - access->start - time, 0);
	int64_t cpu = MIN(time, CALL_CPU_TIME + MAX(access->sample.bytes, 0));
	struct stretch stretch = {access->start, access->start + time + cost};
	struct channel *channel = NULL;
	enum load load = load_of(account, access, time > cpu, &channel);

	if (event->type == EVENT_PENDING) {
		thread->pending = (__typeof__(thread->pending)){access->start, load, channel};
		return;
	}
	if (call->row->action == DOES_ACCEPT && call->result && call->result->path)
		note_client(account, access);
	if (channel)
		note_request(thread, access, channel);
	if (load == LOAD_FILE || load == LOAD_LOCK)
		blame_call(load == LOAD_FILE ? &account->files : &account->locks, access);

	int64_t delay = load == LOAD_FILE ? stop_delay(account, thread, access, time - cpu) : 0;

	if (load != LOAD_COUNT)
		timeline_add(&account->timeline, stretch, load, time - delay, channel);
	if (call->async)
		return;
	thread->pending.load = LOAD_COUNT;
	timeline_add(&account->timeline, stretch, LOAD_TRACING, cost + delay, NULL);
	thread->stop_cost = bounded(thread->stop_cost + cost);
	/* What an idle call does on a CPU is computing. */
	if (load != LOAD_COUNT)
		note_in_call(thread, stretch,
			     (access->sample.disk_read ? cpu / 2 : cpu) + cost / 2);
	else if (time > cpu && access->sample.activity == ACTIVITY_WAIT)
		note_in_call(thread, stretch, 0);
}

static void add_wait(struct account *account, const struct event *event)
{
	struct thread_account *thread = thread_of(account, event, event->tid);
	struct tree_entry *process = tree_entry_of(&account->tree, event);
	int64_t end = bounded(event->ts);
	struct stretch stretch = {MAX(end - bounded(event->account.dur), 0), end};
	struct channel *channel =
		*event->account.path ? channel_of_wait(&account->channels, &event->account) : NULL;

	note_in_call(thread, stretch, 0);
	if (channel && !channel->reader && channel->writer != process)
		channel->reader = process;
	if (!channel || channel_is_idle(&account->channels, channel, process)) {
		thread->timeouts_since = thread->timeouts_since ?: stretch.start;
		if (thread->asked && thread->asked->asked_at)
			add_saturating(&thread->asked->unanswered, end - stretch.start);
		return;
	}
	/* Polls that timed out while this reply was due were waiting for it too. */
	if (thread->timeouts_since && channel->awaited_since)
		stretch.start =
			MIN(MAX(thread->timeouts_since, channel->awaited_since), stretch.start);
	thread->timeouts_since = 0;
	channel_add_wait(channel, end - stretch.start);
	add_saturating(channel->writer == process ? &channel->write_wait : &channel->read_wait,
		       end - stretch.start);
	timeline_add(&account->timeline, stretch, LOAD_PEER, end - stretch.start, channel);
}

/* The kernel counts a wait for a CPU when it is over, so some belongs to earlier stretches. */
static void fill_gaps(struct account *account, struct thread_account *thread, int64_t time)
{
	for (struct unexplained *gap = thread->gaps; gap < thread->gaps + GAPS_KEPT; gap++) {
		int64_t part = MIN(gap->time, time);

		timeline_add(&account->timeline, gap->stretch, LOAD_CPU, part, NULL);
		gap->time -= part;
		time -= part;
	}
}

static int64_t times_at_most(int64_t count, int64_t each, int64_t most)
{
	return count > most / each ? most : count * each;
}

/*
 * The part of `cpu` that went into major faults: the kernel's time outside calls. That comes in
 * coarse steps, so what exceeds this stretch is kept for the next.
 */
static int64_t fault_cpu_time(struct thread_account *thread, const struct account_event *used,
			      int64_t cpu)
{
	int64_t running = MAX(bounded(used->running) - thread->cpu_in_calls, 0);
	int64_t system =
		bounded(bounded(used->system) + thread->system_left - thread->cpu_in_calls);
	int64_t taken =
		times_at_most(bounded(used->major_faults), FAULT_CPU_TIME, MIN(system, running));

	thread->system_left = used->major_faults ? MIN(system - taken, SYSTEM_TIME_KEPT) : 0;
	return taken ? (int64_t)((__int128)cpu * taken / running) : 0;
}

/* Splits the thread's time outside calls into computing, faults, stops, and the idle rest. */
static void add_usage(struct account *account, const struct event *event)
{
	const struct account_event *used = &event->account;
	struct thread_account *thread = thread_of(account, event, event->tid);
	int64_t now = bounded(event->ts), length = MAX(now - thread->sampled_at, 0);
	int64_t outside = MAX(length - thread->in_calls - MIN(bounded(used->in_call), length), 0);
	int64_t ready =
		MAX(bounded(used->running) + bounded(used->queued) - thread->cpu_in_calls, 0);

	add_saturating(&account->running, bounded(used->running));
	add_saturating(&account->queued, bounded(used->queued));
	/* The kernel's time may be that of the calls which were left out. */
	if (event->run->flags & RUN_FILTERED)
		ready = MAX(ready - bounded(used->system), 0);

	int64_t cpu = MIN(ready, outside), rest = outside - cpu;
	int64_t held = MIN(MAX(bounded(used->held) - thread->stop_cost / 2, 0), rest);
	int64_t fault_wait = times_at_most(bounded(used->major_faults), FAULT_WAIT, rest - held);
	int64_t fault_cpu = fault_cpu_time(thread, used, cpu);
	struct stretch stretch = {now - MAX(bounded(used->dur), cpu + held + fault_wait), now};

	timeline_add(&account->timeline, stretch, LOAD_CPU, cpu - fault_cpu, NULL);
	timeline_add(&account->timeline, stretch, LOAD_FILE, fault_wait + fault_cpu, NULL);
	timeline_add(&account->timeline, stretch, LOAD_TRACING, held, NULL);
	if (!thread->in_calls || ready - cpu > thread->in_calls)
		fill_gaps(account, thread, ready - cpu - thread->in_calls);
	memmove(thread->gaps + 1, thread->gaps, sizeof(thread->gaps) - sizeof(*thread->gaps));
	thread->gaps[0] = (struct unexplained){
		{MAX(thread->sampled_at, now - bounded(used->dur)), now}, rest - held - fault_wait};
	thread->sampled_at = now;
	thread->in_calls = thread->cpu_in_calls = thread->stop_cost = 0;
	add_saturating(&account->stalled.time, ready - cpu + bounded(used->held));
	add_saturating(&account->fault_time, fault_wait + fault_cpu);
	add_saturating(&account->disk_read, bounded(used->disk_read));
	add_saturating(&account->major_faults, bounded(used->major_faults));
}

static void forget_thread(struct account *account, struct thread_account *thread)
{
	HASH_DEL(account->threads, thread);
	free(thread);
	account->latest = NULL;
}

void account_add_event(struct account *account, const struct event *event)
{
	tree_add_event(&account->tree, event);
	if (event->type == EVENT_SPAWN)
		thread_of(account, event, event->spawn.tid);
	if (event->type == EVENT_EXIT)
		forget_thread(account, thread_of(account, event, event->tid));
	if (event->type != EVENT_ACCOUNT)
		return;

	int64_t now = bounded(event->ts);

	if (event->account.kind == ACCOUNT_ROUND)
		timeline_add_round(&account->timeline,
				   (struct stretch){now - bounded(event->account.dur), now});
	if (event->account.kind == ACCOUNT_USAGE)
		add_usage(account, event);
	if (event->account.kind == ACCOUNT_WAIT)
		add_wait(account, event);
}

static void credit_channel(void *channel, int64_t time)
{
	add_saturating(&((struct channel *)channel)->share, time);
}

void account_conclude(struct account *account, struct analysis_result *result, int64_t start,
		      bool complete)
{
	struct stretch window = {start, start + result->wall};
	CLEANUP(timeline_deinit) struct timeline timeline;

	/* Calls that are still blocked count for this result only. */
	timeline_copy(&timeline, &account->timeline);
	for (const struct thread_account *each = account->threads; each; each = each->hh.next)
		if (each->pending.load != LOAD_COUNT)
			timeline_add(&timeline, (struct stretch){each->pending.since, window.end},
				     each->pending.load, window.end - each->pending.since,
				     each->pending.channel);
	for (size_t i = 0; i < account->channels.table.count; i++)
		channel_at(&account->channels, i)->share = 0;
	timeline_share(&timeline, window, complete, result->account, credit_channel);
	result->interference =
		result->account[PART_TRACING] +
		(int64_t)((double)result->account[PART_CPU] * (double)account->queued /
			  MAX((double)account->running + (double)account->queued, 1.0));
	result->has_usage = timeline.has_rounds;
	result->totals.counters.disk_read =
		MAX(result->totals.counters.disk_read, account->disk_read);
	result->totals.counters.major_faults = account->major_faults;
	tree_conclude(&account->tree, result, window.end);
}

void account_deinit(struct account *account)
{
	HASH_RELEASE(account->threads, free);
	channels_deinit(&account->channels);
	process_tree_deinit(&account->tree);
	timeline_deinit(&account->timeline);
}
