#include "analyze/blocked.h"

#include "analyze/access.h"

enum { MAX_HOLDERS = 64 };
/* A chain of waits that is longer than this is not searched for circles. */
enum { MAX_CHAIN = 1000 };

static void add_holder(struct stuck_thread *thread, const struct fact *fact)
{
	if (thread->holder_count == MAX_HOLDERS)
		return;
	thread->holders =
		xreallocarray(thread->holders, thread->holder_count + 1, sizeof(*thread->holders));
	thread->holders[thread->holder_count++] = (struct wait_holder){
		(pid_t)fact->numbers[OTHER_PID], (pid_t)fact->numbers[OTHER_TID],
		text_from(fact->other_comm), (char)fact->numbers[OTHER_STATE]};
	thread->unnamed_holders -= thread->unnamed_holders > 0;
}

void blocked_add(struct blocked_survey *survey, const struct event *event)
{
	const struct fact *fact = event_fact(event);
	const int64_t *numbers = fact->numbers;

	if (fact->kind == FACT_OTHER_SIDE) {
		if (survey->count && survey->threads[survey->count - 1].tid == event->tid)
			add_holder(&survey->threads[survey->count - 1], fact);
		return;
	}
	GROW(survey->threads, survey->capacity, survey->count + 1);
	survey->threads[survey->count++] = (struct stuck_thread){
		.pid = event->pid,
		.tid = event->tid,
		.comm = text_from(fact->comm),
		.call = text_from(fact->label),
		.path = text_from(fact->path),
		.endpoint = text_from(fact->endpoint),
		.channel = text_from(fact->detail),
		.stack = stack_ref(event->stack),
		.dur = bounded(numbers[BLOCKED_DUR]),
		.process_threads = numbers[BLOCKED_THREADS],
		.polled = numbers[BLOCKED_FDS],
		.state = (char)numbers[BLOCKED_STATE],
		.awaits = (uint64_t)numbers[BLOCKED_ON] < AWAITED_COUNT
				  ? (enum awaited)numbers[BLOCKED_ON]
				  : AWAITS_UNKNOWN,
		.unnamed_holders = bounded(numbers[BLOCKED_HOLDERS]),
		.timed = numbers[BLOCKED_TIMED],
		.untraced = numbers[BLOCKED_UNTRACED],
	};
}

/* Whether nothing but its holders can end the wait. */
static bool waits_for_ever(const struct stuck_thread *thread)
{
	return thread->awaits && thread->awaits != AWAITS_PEER && thread->holder_count &&
	       !thread->unnamed_holders && !thread->timed && !thread->polled;
}

static int compare_ids(const void *left, const void *right)
{
	const struct stuck_thread *a = left, *b = right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return a->tid < b->tid ? -1 : a->tid > b->tid;
}

/* The blocked threads that are `holder`: one, or all of a process. NULL if any is missing. */
static struct stuck_thread *threads_of(const struct blocked_survey *survey,
				       const struct wait_holder *holder, size_t *count)
{
	const struct stuck_thread wanted = {.pid = holder->pid, .tid = holder->tid ?: holder->pid};
	struct stuck_thread *first =
		bsearch(&wanted, survey->threads, survey->count, sizeof(wanted), compare_ids);

	*count = 1;
	if (!first || holder->tid)
		return first;
	for (; first > survey->threads && first[-1].pid == holder->pid; ++*count)
		first--;
	while (first + *count < survey->threads + survey->count && first[*count].pid == holder->pid)
		++*count;
	return (int64_t)*count == first->process_threads ? first : NULL;
}

/* Whether all that `thread` waits for is still marked. Notes in `awaited` what that is. */
static bool waits_for_marked(const struct blocked_survey *survey, const struct stuck_thread *thread,
			     bool *awaited)
{
	for (size_t i = 0; i < thread->holder_count; i++) {
		size_t count;
		const struct stuck_thread *others = threads_of(survey, &thread->holders[i], &count);

		if (!others)
			return false;
		for (size_t j = 0; j < count; j++) {
			if (!others[j].deadlocked)
				return false;
			awaited[others + j - survey->threads] = true;
		}
	}
	return true;
}

/* Unmarks those that someone can still release, or else those that nobody waits for. */
static bool unmark_some(struct blocked_survey *survey)
{
	AUTO_FREE bool *awaited = xcalloc(survey->count, sizeof(*awaited));
	size_t unmarked = 0;

	for (size_t i = 0; i < survey->count; i++) {
		struct stuck_thread *thread = &survey->threads[i];

		if (thread->deadlocked && !waits_for_marked(survey, thread, awaited)) {
			thread->deadlocked = false;
			unmarked++;
		}
	}
	if (unmarked)
		return true;
	for (size_t i = 0; i < survey->count; i++) {
		unmarked += survey->threads[i].deadlocked && !awaited[i];
		survey->threads[i].deadlocked &= awaited[i];
	}
	return unmarked;
}

void blocked_mark_deadlocks(struct blocked_survey *survey)
{
	if (!survey->count)
		return;
	qsort(survey->threads, survey->count, sizeof(*survey->threads), compare_ids);
	for (size_t i = 0; i < survey->count; i++)
		survey->threads[i].deadlocked = waits_for_ever(&survey->threads[i]);
	for (size_t round = 0; round < MAX_CHAIN; round++)
		if (!unmark_some(survey))
			return;
	for (size_t i = 0; i < survey->count; i++)
		survey->threads[i].deadlocked = false;
}

void blocked_clear(struct blocked_survey *survey)
{
	for (size_t i = 0; i < survey->count; i++) {
		struct stuck_thread *thread = &survey->threads[i];

		for (size_t j = 0; j < thread->holder_count; j++)
			text_unref(thread->holders[j].comm);
		free(thread->holders);
		text_unref(thread->comm);
		text_unref(thread->call);
		text_unref(thread->path);
		text_unref(thread->endpoint);
		text_unref(thread->channel);
		stack_unref(thread->stack);
	}
	free(survey->threads);
	*survey = (struct blocked_survey){0};
}

/* The lower, the likelier it is that the thread is the reason for a hang. */
static int rank_of(const struct stuck_thread *thread)
{
	static const int ranks[AWAITED_COUNT] = {
		[AWAITS_FILE_LOCK] = 2, [AWAITS_MUTEX] = 2,   [AWAITS_READER] = 3,
		[AWAITS_WRITER] = 4,	[AWAITS_PEER] = 4,    [AWAITS_CHILD] = 5,
		[AWAITS_THREAD] = 5,	[AWAITS_UNKNOWN] = 6,
	};

	if (thread->deadlocked)
		return 0;
	return thread->state != 'S' ? 1 : ranks[thread->awaits];
}

static int compare_texts(const struct text *a, const struct text *b)
{
	return strcmp(a ? a->data : "", b ? b->data : "");
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return a < b ? -1 : a > b;
}

static int compare_stacks(const struct stack *a, const struct stack *b)
{
	uint32_t depth = a ? a->depth : 0;
	int order = compare_numbers(depth, b ? b->depth : 0);

	for (uint32_t i = 0; !order && i < depth; i++) {
		const struct frame *left = &a->frames[i], *right = &b->frames[i];

		order = compare_numbers(left->addr, right->addr)
				?: compare_numbers(left->line, right->line)
					   ?: compare_texts(left->func, right->func);
	}
	return order;
}

int stuck_compare(const struct stuck_thread *a, const struct stuck_thread *b)
{
	int order = rank_of(a) - rank_of(b);

	/* Each thread of a circle is told by itself. */
	if (!order && a->deadlocked)
		order = compare_ids(a, b);
	if (!order)
		order = compare_texts(a->call, b->call);
	if (!order)
		order = compare_texts(a->channel, b->channel);
	return order ? order : compare_stacks(a->stack, b->stack);
}
