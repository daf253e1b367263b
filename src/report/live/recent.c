#include "report/live/recent.h"

static void free_origin(struct recent_origin *origin)
{
	text_unref(origin->path);
	text_unref(origin->target);
	stack_unref(origin->stack);
	free(origin);
}

/* Drops the oldest origin, but gives those that are still in use another round. */
static void make_room(struct recent_calls *recent)
{
	while (HASH_COUNT(recent->origins) >= RECENT_ORIGINS) {
		struct recent_origin *oldest = recent->origins;

		HASH_DEL(recent->origins, oldest);
		if (!oldest->used)
			return free_origin(oldest);
		oldest->used = false;
		HASH_ADD(hh, recent->origins, key, sizeof(oldest->key), oldest);
	}
}

static struct text *path_of(const struct file *file)
{
	return file ? file->path : NULL;
}

static struct recent_origin *origin_of(struct recent_calls *recent, const struct event *event)
{
	const struct call_event *call = &event->call;
	bool opened = call->result && (call->op == OP_OPEN || !call->source.file);
	struct text *path = path_of(opened ? call->result : call->source.file);
	struct text *target = call->op == OP_COPY ? path_of(call->target.file) : NULL;
	struct recent_key key = {event->stack ? event->stack->serial : 0, path ? path->hash : 0,
				 target ? target->hash : 0, event->run->index,
				 (uint32_t)event->pid};
	struct recent_origin *origin = recent->latest;

	if (!origin || memcmp(&origin->key, &key, sizeof(key)) != 0)
		HASH_FIND(hh, recent->origins, &key, sizeof(key), origin);
	if (origin && text_equal(origin->path, path) && text_equal(origin->target, target)) {
		origin->used = true;
		return origin;
	}
	if (origin) {
		HASH_DEL(recent->origins, origin);
		free_origin(origin);
	}
	make_room(recent);
	origin = NEW(struct recent_origin);
	origin->key = key;
	origin->run = event->run;
	origin->path = text_ref(path);
	origin->target = text_ref(target);
	origin->stack = stack_ref(event->stack);
	HASH_ADD(hh, recent->origins, key, sizeof(key), origin);
	return origin;
}

/* A call that was noted while it blocked keeps its place. */
static struct recent_call *place_for(struct recent_origin *origin, const struct event *event)
{
	for (size_t i = 0; i < RECENT_CALLS; i++) {
		struct recent_call *call = &origin->calls[i];

		if (call->pending && call->ts == event->ts && call->tid == event->tid)
			return call;
	}
	return &origin->calls[origin->count++ % RECENT_CALLS];
}

void recent_calls_add(struct recent_calls *recent, const struct event *event)
{
	const struct call_event *call = &event->call;

	recent->latest = origin_of(recent, event);
	*place_for(recent->latest, event) = (struct recent_call){
		.row = call->row,
		.ts = event->ts,
		.time = call->dur < 0 ? NONE : corrected_time(event),
		.ret = call->ret,
		.offset = call->source.offset,
		.tid = event->tid,
		.error = call->error,
		.returned = call->flags & CALL_RETURNED,
		.pending = event->type == EVENT_PENDING,
	};
}

void recent_calls_deinit(struct recent_calls *recent)
{
	HASH_RELEASE(recent->origins, free_origin);
}
