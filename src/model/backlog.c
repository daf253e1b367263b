#include "model/backlog.h"

/* One pass over all that an event points to. */
struct event_pass {
	enum { MEASURE, KEEP, RELEASE } action;
	uint8_t *data;	/* where KEEP puts its copies */
	size_t copied;	/* bytes of those, so far */
	size_t counted; /* bytes in the texts and files */
};

static void pass_text(struct event_pass *pass, struct text *text)
{
	if (!text)
		return;
	pass->counted += text->size;
	if (pass->action == KEEP)
		text_ref(text);
	else if (pass->action == RELEASE)
		text_unref(text);
}

static void pass_file(struct event_pass *pass, struct file *file)
{
	if (!file)
		return;
	pass->counted += sizeof(*file) + (file->path ? file->path->size : 0);
	if (pass->action == KEEP)
		file_ref(file);
	else if (pass->action == RELEASE)
		file_unref(file);
}

/* Returns where the bytes are from now on. A copy is aligned, and followed by a NUL. */
static const void *pass_bytes(struct event_pass *pass, const void *bytes, size_t size)
{
	size_t place = pass->copied;

	if (!bytes)
		return NULL;
	pass->copied += (size / sizeof(uint64_t) + 1) * sizeof(uint64_t);
	if (pass->action != KEEP)
		return bytes;
	pass->data[place + size] = '\0';
	return memcpy(pass->data + place, bytes, size);
}

static const char *pass_string(struct event_pass *pass, const char *string)
{
	return string ? pass_bytes(pass, string, strlen(string)) : NULL;
}

static void pass_call(struct event_pass *pass, struct call_event *call)
{
	pass_file(pass, call->source.file);
	pass_file(pass, call->target.file);
	pass_file(pass, call->result);
	for (struct arg *arg = call->args; arg < call->args + CALL_MAX_ARGS; arg++) {
		pass_file(pass, arg->file);
		arg->in.data = pass_bytes(pass, arg->in.data, arg->in.size);
		arg->out.data = pass_bytes(pass, arg->out.data, arg->out.size);
	}
	for (size_t i = 0; i < call->inner_fd_count; i++)
		pass_file(pass, call->inner_fds[i].file);
	call->inner_fds =
		pass_bytes(pass, call->inner_fds, call->inner_fd_count * sizeof(*call->inner_fds));
}

static const struct fact *pass_fact(struct event_pass *pass, const struct fact *original)
{
	struct fact fact = *original;
	const char **strings[] = {&fact.label,	  &fact.detail, &fact.path,	  &fact.other_path,
				  &fact.endpoint, &fact.comm,	&fact.other_comm, &fact.output};

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*strings[i] = pass_string(pass, *strings[i]);

	const struct fact *copy = pass_bytes(pass, &fact, sizeof(fact));

	return pass->action == KEEP ? copy : original;
}

static void pass_event(struct event_pass *pass, struct event *event)
{
	pass_text(pass, event->comm);
	pass_text(pass, event->tag);
	switch (event->type) {
	case EVENT_CALL:
	case EVENT_PENDING:
		pass_call(pass, &event->call);
		break;
	case EVENT_EXEC:
		pass_text(pass, event->exec.path);
		break;
	case EVENT_PROBE:
		pass_text(pass, event->probe.provider);
		pass_text(pass, event->probe.name);
		for (size_t i = 0; i < event->probe.arg_count; i++)
			pass_text(pass, event->probe.args[i].string);
		break;
	case EVENT_GAP:
		event->gap.reason = pass_string(pass, event->gap.reason);
		break;
	case EVENT_NAME:
		pass_text(pass, event->name.func);
		pass_text(pass, event->name.file);
		pass_text(pass, event->name.module);
		break;
	case EVENT_ACCOUNT:
		if (event->account.fact)
			event->account.fact = pass_fact(pass, event->account.fact);
		event->account.path = pass_string(pass, event->account.path);
		event->account.endpoint = pass_string(pass, event->account.endpoint);
		event->account.words.data =
			pass_bytes(pass, event->account.words.data, event->account.words.size);
		break;
	/* No default, so that the compiler asks about each new type. */
	case EVENT_HEADER:
	case EVENT_SPAWN:
	case EVENT_EXIT:
	case EVENT_SIGNAL:
	case EVENT_END:
	case EVENT_TYPE_COUNT:
		break;
	}
}

void backlog_add(struct backlog *backlog, const struct event *event)
{
	struct held_event head = {.event = *event};
	struct event_pass measure = {.action = MEASURE};

	pass_event(&measure, &head.event);
	head.cost = sizeof(head) + measure.copied + measure.counted;

	struct held_event *held = xmalloc(sizeof(head) + measure.copied);

	*held = head;
	pass_event(&(struct event_pass){.action = KEEP, .data = held->data}, &held->event);
	stack_ref(event->stack);
	*(backlog->first ? &backlog->last->next : &backlog->first) = held;
	backlog->last = held;
	backlog->cost += held->cost;
}

void backlog_drop_first(struct backlog *backlog)
{
	struct held_event *held = backlog->first;

	backlog->first = held->next;
	backlog->cost -= held->cost;
	pass_event(&(struct event_pass){.action = RELEASE}, &held->event);
	stack_unref(held->event.stack);
	free(held);
}
