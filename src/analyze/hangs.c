#include "analyze/hangs.h"

#include "analyze/access.h"
#include "analyze/rows.h"

struct hangs *hangs_new(void)
{
	return NEW(struct hangs);
}

static void add_process(struct hangs *hangs, pid_t pid, const struct fact *fact)
{
	GROW(hangs->processes, hangs->process_capacity, hangs->process_count + 1);
	hangs->processes[hangs->process_count++] = (struct found_process){
		.pid = pid,
		.comm = text_from(fact->comm),
		.threads = bounded(fact->numbers[ATTACHED_THREADS]),
		.fds = bounded(fact->numbers[ATTACHED_FDS]),
		.fd_limit = fact->numbers[ATTACHED_FD_LIMIT] > 0 ? fact->numbers[ATTACHED_FD_LIMIT]
								 : NONE,
	};
}

static void add_fd(struct hangs *hangs, pid_t pid, const struct fact *fact)
{
	const int64_t *numbers = fact->numbers;

	GROW(hangs->fds, hangs->fd_capacity, hangs->fd_count + 1);
	hangs->fds[hangs->fd_count++] = (struct found_fd){
		.pid = pid,
		.fd = (int)numbers[OPEN_FD],
		.path = text_from(fact->path),
		.endpoint = text_from(fact->endpoint),
		.kind = (uint64_t)numbers[OPEN_KIND] < KIND_COUNT
				? (enum file_kind)numbers[OPEN_KIND]
				: KIND_UNKNOWN,
		.size = MAX(numbers[OPEN_SIZE], 0),
		.device = numbers[OPEN_DEVICE],
		.inode = numbers[OPEN_INODE],
		.deleted = numbers[OPEN_DELETED],
	};
}

static struct blocked_survey *survey_of(struct hangs *hangs, const struct run *run)
{
	GROW(hangs->surveys, hangs->survey_capacity, (size_t)run->index + 1);
	return &hangs->surveys[run->index];
}

static void add_fact(struct hangs *hangs, const struct event *event, const struct fact *fact)
{
	struct blocked_survey *survey = survey_of(hangs, event->run);

	switch (fact->kind) {
	case FACT_SURVEY:
		blocked_clear(survey);
		survey->ts = bounded(event->ts);
		survey->at_signal = fact->numbers[0];
		break;
	case FACT_BLOCKED:
	case FACT_OTHER_SIDE:
		blocked_add(survey, event);
		break;
	case FACT_ATTACHED:
		add_process(hangs, event->pid, fact);
		break;
	case FACT_OPEN_FD:
		add_fd(hangs, event->pid, fact);
		break;
	case FACT_CHILDREN_LEFT_OUT:
		add_saturating(&hangs->children_left_out, bounded(fact->numbers[0]));
		break;
	default:
		break;
	}
}

void hangs_add(struct hangs *hangs, const struct event *event)
{
	if (event_fact(event))
		return add_fact(hangs, event, event_fact(event));
	if (event->type != EVENT_END)
		return;

	struct blocked_survey *survey = survey_of(hangs, event->run);

	if (survey->at_signal && bounded(event->ts) - survey->ts > SURVEY_LIFETIME)
		blocked_clear(survey);
}

static int compare_threads(const void *left, const void *right)
{
	const struct stuck_thread *const *a = left, *const *b = right;

	return stuck_compare(*a, *b) ?: ((*a)->tid > (*b)->tid) - ((*a)->tid < (*b)->tid);
}

static void list_blocked(struct hangs *hangs)
{
	size_t capacity = 0;

	free(TAKE(hangs->blocked));
	hangs->blocked_count = 0;
	for (size_t run = 0; run < hangs->survey_capacity; run++) {
		struct blocked_survey *survey = &hangs->surveys[run];

		blocked_mark_deadlocks(survey);
		for (size_t i = 0; i < survey->count; i++) {
			if (survey->threads[i].untraced && !survey->threads[i].deadlocked)
				continue;
			GROW(hangs->blocked, capacity, hangs->blocked_count + 1);
			hangs->blocked[hangs->blocked_count++] = &survey->threads[i];
		}
	}
	if (hangs->blocked_count)
		qsort(hangs->blocked, hangs->blocked_count, sizeof(const struct stuck_thread *),
		      compare_threads);
}

void hangs_conclude(struct hangs *hangs, const struct late_names *names,
		    struct analysis_result *result)
{
	int64_t threads = 0;

	list_blocked(hangs);
	hangs->names = names;
	result->hangs = hangs;

	/* A process that -p found counts even if it has made no call. */
	for (size_t i = 0; i < hangs->process_count; i++)
		add_saturating(&threads, hangs->processes[i].threads);
	result->processes = MAX(result->processes, hangs->process_count);
	result->threads = MAX(result->threads, (size_t)threads);
}

void hangs_free(struct hangs *hangs)
{
	for (size_t i = 0; i < hangs->survey_capacity; i++)
		blocked_clear(&hangs->surveys[i]);
	for (size_t i = 0; i < hangs->process_count; i++)
		text_unref(hangs->processes[i].comm);
	for (size_t i = 0; i < hangs->fd_count; i++) {
		text_unref(hangs->fds[i].path);
		text_unref(hangs->fds[i].endpoint);
	}
	free(hangs->surveys);
	free(hangs->processes);
	free(hangs->fds);
	free(hangs->blocked);
	free(hangs);
}
