#include "capture/probe/spans.h"

#include "base/buffer.h"
#include "base/hash.h"

enum { MAX_DEPTH = 256, MAX_OPEN = 1 << 14 };

struct open_span {
	const struct span_rule *rule;
	struct text *tag;
	struct text *key; /* NULL if it pairs by thread; then it always has a holder */
	struct span_thread *holder;
	struct open_span *prev, *next;
	UT_hash_handle hh;
};

struct span_hit {
	struct span_table *table;
	struct span_thread *thread;
	const struct probe_event *probe;
	struct text *tag;
	uint64_t lost;
};

static void show_innermost(struct span_thread *thread)
{
	text_replace(thread->tag, thread->held ? text_ref(thread->held->prev->tag) : NULL);
}

static void let_go(struct open_span *span)
{
	struct span_thread *thread = TAKE(span->holder);

	if (!thread)
		return;
	DL_DELETE(thread->held, span);
	thread->depth--;
	show_innermost(thread);
}

static void free_span(struct open_span *span)
{
	let_go(span);
	text_unref(span->tag);
	text_unref(span->key);
	free(span);
}

static void close_span(struct span_table *table, struct open_span *span)
{
	if (span->key)
		HASH_DEL(table->open, span);
	free_span(span);
}

static void give_up(struct open_span *span)
{
	if (span->key)
		let_go(span);
	else
		free_span(span);
}

static struct open_span *innermost(const struct span_thread *thread, const struct span_rule *rule)
{
	struct open_span *found = NULL;

	for (struct open_span *span = thread->held; span; span = span->next)
		if (span->rule == rule)
			found = span;
	return found;
}

static void hold(struct span_hit *hit, struct open_span *span)
{
	struct span_thread *thread = hit->thread;

	let_go(span);

	struct open_span *former = span->rule->flat ? innermost(thread, span->rule) : NULL;

	if (former) {
		give_up(former);
	} else if (thread->depth == MAX_DEPTH) {
		hit->lost += !thread->held->key;
		give_up(thread->held);
	}
	span->holder = thread;
	thread->depth++;
	DL_APPEND(thread->held, span);
	show_innermost(thread);
}

/* NULL if a part of it is not known. */
static struct text *make_key(const struct pattern *pattern, const struct probe_event *probe)
{
	const struct span_rule *rule = pattern->rule;
	AUTO_BUFFER struct buffer key = {0};

	buffer_put_le(&key, (uintptr_t)rule, sizeof(uintptr_t));
	for (size_t i = 0; i < rule->key_count; i++) {
		const struct span_key *part = &rule->keys[i];
		unsigned index = pattern->role == SPAN_START ? part->at_start : part->later;
		const struct probe_arg *arg = &probe->args[index];

		if (index >= probe->arg_count || arg->unknown)
			return NULL;
		if (!(rule->string_keys >> i & 1))
			buffer_put_le(&key, (uint64_t)arg->value, sizeof(arg->value));
		else if (arg->string)
			buffer_put(&key, arg->string->data, arg->string->size + 1);
		else
			return NULL;
	}
	return text_new(key.data, key.size);
}

static struct open_span *find_open(const struct span_table *table, const struct text *key)
{
	struct open_span *span = NULL;

	if (key)
		HASH_FIND(hh, table->open, key->data, key->size, span);
	return span;
}

static void put_argument(struct buffer *out, const struct probe_event *probe, unsigned index)
{
	const struct probe_arg *arg = &probe->args[index];

	if (index >= probe->arg_count || arg->unknown)
		buffer_putc(out, '?');
	else if (arg->string)
		buffer_put(out, arg->string->data, arg->string->size);
	else if (arg->is_unsigned)
		buffer_put_uint(out, (uint64_t)arg->value);
	else
		buffer_put_int(out, arg->value);
}

/* The chosen argument; else the first string, else the keys, else the probe's name. */
static struct text *make_tag(const struct span_rule *rule, const struct probe_event *probe)
{
	AUTO_BUFFER struct buffer tag = {0};

	for (size_t i = 0; rule->tag == NONE && i < probe->arg_count; i++)
		if (probe->args[i].string)
			return text_ref(probe->args[i].string);
	if (rule->tag != NONE)
		put_argument(&tag, probe, (unsigned)rule->tag);
	else if (!rule->key_count)
		buffer_printf(&tag, "%s:%s", probe->provider->data, probe->name->data);
	for (size_t i = 0; rule->tag == NONE && i < rule->key_count; i++) {
		buffer_puts(&tag, i ? "," : "");
		put_argument(&tag, probe, rule->keys[i].at_start);
	}
	return text_from(buffer_string(&tag));
}

static void enroll(struct span_hit *hit, struct open_span *span)
{
	struct span_table *table = hit->table;
	struct open_span *stale = find_open(table, span->key);

	if (!stale && HASH_COUNT(table->open) == MAX_OPEN) {
		stale = table->open;
		hit->lost++;
	}
	if (stale)
		close_span(table, stale);
	HASH_ADD_KEYPTR(hh, table->open, span->key->data, span->key->size, span);
}

static void start_span(struct span_hit *hit, const struct pattern *pattern)
{
	const struct span_rule *rule = pattern->rule;
	struct text *key = rule->key_count ? make_key(pattern, hit->probe) : NULL;

	if (rule->key_count && !key) {
		hit->lost++;
		return;
	}

	struct open_span *span = NEW(struct open_span);

	span->rule = rule;
	span->key = key;
	span->tag = make_tag(rule, hit->probe);
	text_replace(&hit->tag, text_ref(span->tag));
	if (key)
		enroll(hit, span);
	if (!key || !rule->has_enter)
		hold(hit, span);
}

/* A span that began before the trace did is not known, and its later probes do nothing. */
static void continue_span(struct span_hit *hit, const struct pattern *pattern)
{
	const struct span_rule *rule = pattern->rule;
	AUTO_TEXT struct text *key = rule->key_count ? make_key(pattern, hit->probe) : NULL;
	struct open_span *span =
		rule->key_count ? find_open(hit->table, key) : innermost(hit->thread, rule);

	hit->lost += rule->key_count && !key;
	if (!span)
		return;
	text_replace(&hit->tag, text_ref(span->tag));
	if (pattern->role == SPAN_END)
		close_span(hit->table, span);
	else if (pattern->role == SPAN_ENTER)
		hold(hit, span);
	else if (span->holder == hit->thread)
		let_go(span);
}

struct text *spans_fire(struct span_table *table, struct span_thread *thread,
			const struct probe_site *site, const struct probe_event *probe,
			uint64_t *lost)
{
	/* A probe that plays two parts ends one span and starts the next. */
	static const enum span_role order[] = {SPAN_LEAVE, SPAN_END, SPAN_START, SPAN_ENTER};
	struct span_hit hit = {.table = table, .thread = thread, .probe = probe};

	for (size_t step = 0; step < ARRAY_SIZE(order); step++)
		for (size_t i = 0; i < site->span_count; i++)
			if (site->spans[i]->role == order[step])
				(order[step] == SPAN_START ? start_span
							   : continue_span)(&hit, site->spans[i]);
	*lost += hit.lost;
	return hit.tag;
}

void span_thread_clear(struct span_thread *thread)
{
	struct open_span *span;
	struct open_span *next;

	DL_FOREACH_SAFE (thread->held, span, next)
		give_up(span);
}

void span_table_clear(struct span_table *table)
{
	HASH_RELEASE(table->open, free_span);
}
