#include "analyze/findings.h"

void findings_init(struct findings *findings)
{
	size_t counts[OP_COUNT] = {0};

	for (size_t i = 0; i < RULE_COUNT; i++) {
		struct rule_context *context = &findings->contexts[i];

		context->rule = rules[i];
		context->tallies = &findings->ended;
		context->block_sizes = findings->block_sizes;
		context->file_blocks = &findings->ended.arena;
		for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
			context->state_offsets[scope] = findings->block_sizes[scope];
			findings->block_sizes[scope] +=
				roundup(rules[i]->state_sizes[scope], sizeof(int64_t));
		}
		for (size_t op = 0; op < OP_COUNT; op++)
			if (rules[i]->observe && rules[i]->ops & OP_BIT(op))
				findings->contexts_of[op][counts[op]++] = context;
	}
	findings->ongoing.temporary = true;
}

/*
 * A call that never returns has no duration: it lasts until its thread, its program or the trace
 * ends. A pending one is over once its thread goes on, though a pause may have hidden its return.
 */
static void watch_blocking(const struct access *access, bool unfinished)
{
	struct blocked_call *blocked = &access->thread->blocked;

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

void findings_observe(struct findings *findings, const struct access *access)
{
	/* A call in an strace log may have a result and no duration. */
	bool unfinished = access->event->type == EVENT_PENDING ||
			  (access->call->dur < 0 && !(access->call->flags & CALL_RETURNED));
	enum op op = access->call->op < OP_COUNT ? access->call->op : OP_OTHER;

	if (!access->call->async)
		watch_blocking(access, unfinished && !(access->call->flags & CALL_LEFT));
	if (unfinished)
		return;
	for (const struct rule_context **context = findings->contexts_of[op]; *context; context++)
		(*context)->rule->observe(*context, access);
}

static void observe_blocked(const struct findings *findings, struct tallies *into,
			    const struct blocked_call *call, int64_t now)
{
	if (!call->call || now - call->since < SLOW_CALL_MIN)
		return;
	for (size_t i = 0; i < RULE_COUNT; i++) {
		struct rule_context context = findings->contexts[i];

		context.tallies = into;
		if (context.rule->observe_blocked)
			context.rule->observe_blocked(&context, call, now - call->since);
	}
}

static void observe_exit(const struct findings *findings, struct tallies *into,
			 const struct process_state *process)
{
	for (size_t i = 0; i < RULE_COUNT; i++) {
		struct rule_context context = findings->contexts[i];

		context.tallies = into;
		if (context.rule->observe_exit)
			context.rule->observe_exit(&context, process);
	}
}

/* By then each call that was cut short has had its event, so a pending one did return. */
void findings_thread_leaves(struct findings *findings, struct thread *thread, int64_t now)
{
	if (!thread->blocked.is_pending)
		observe_blocked(findings, &findings->ended, &thread->blocked, now);
	free(TAKE(thread->blocked.call));
}

void findings_process_ends(struct findings *findings, const struct process_state *process)
{
	observe_exit(findings, &findings->ended, process);
}

void findings_thread_remains(struct findings *findings, const struct thread *thread, int64_t now)
{
	observe_blocked(findings, &findings->ongoing, &thread->blocked, now);
}

void findings_process_remains(struct findings *findings, const struct process_state *process)
{
	observe_exit(findings, &findings->ongoing, process);
}

void findings_conclude(struct findings *findings, struct analysis_result *result)
{
	finding_list_clear(&findings->list);
	causes_find(&findings->list, &findings->ended, &findings->ongoing, result->cwd);
	tallies_deinit(&findings->ongoing);
	findings->ongoing = (struct tallies){.temporary = true};
	/* Threads and processes make their calls at the same time, so these can add up to more. */
	for (size_t i = 0; i < findings->list.count; i++)
		findings->list.items[i].saving =
			MIN(findings->list.items[i].saving, MAX(result->wall, result->run_time));
	result->findings = findings->list.items;
	result->finding_count = findings->list.count;
}

void findings_deinit(struct findings *findings)
{
	tallies_deinit(&findings->ended);
	tallies_deinit(&findings->ongoing);
	finding_list_clear(&findings->list);
}
