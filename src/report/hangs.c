#include "report/hangs.h"

#include "analyze/hangs.h"
#include "analyze/sites.h"
#include "analyze/wording.h"
#include "report/text_open_fds.h"

enum { GROUPS_SHOWN = 10, BRIEF_GROUPS = 3, THREADS_SHOWN = 3, HOLDERS_SHOWN = 3 };
enum { FRAMES_SHOWN = 8, BRIEF_FRAMES = 2 };

static void put_name(struct buffer *out, const struct text *comm, pid_t pid, pid_t tid)
{
	bool is_thread = tid && tid != pid;

	buffer_printf(out, "%s (%s %d)", comm ? comm->data : "?", is_thread ? "thread" : "pid",
		      is_thread ? tid : pid);
}

static void put_holders(struct buffer *out, const struct stuck_thread *thread)
{
	size_t shown = MIN(thread->holder_count, HOLDERS_SHOWN);
	int64_t more = thread->unnamed_holders + (int64_t)(thread->holder_count - shown);

	for (size_t i = 0; i < shown; i++) {
		const struct wait_holder *holder = &thread->holders[i];

		buffer_puts(out, i ? ", " : "");
		if (holder->pid == thread->pid && !holder->tid)
			buffer_puts(out, "its own process");
		else
			put_name(out, holder->comm, holder->pid, holder->tid);
		if (holder->state == 'T')
			buffer_puts(out, ", which is stopped");
	}
	if (more)
		buffer_printf(out, " and %s more", show_count((uint64_t)more).text);
}

static void put_other_side(struct buffer *out, const struct stuck_thread *thread)
{
	/* What leads to the names, and what is said where there are none. */
	static const char *const phrases[AWAITED_COUNT][2] = {
		[AWAITS_FILE_LOCK] = {"the lock is held by", "the lock's holder cannot be seen"},
		[AWAITS_MUTEX] = {"the mutex is held by"},
		[AWAITS_THREAD] = {"it waits for the end of"},
		[AWAITS_CHILD] = {"it waits for its child"},
		[AWAITS_WRITER] = {"it waits for a write by", "no writer can be seen"},
		[AWAITS_READER] = {"it waits for a read by", "no reader can be seen"},
		[AWAITS_PEER] = {"the other end is"},
	};
	/* Any of a poll's fds may end the wait, and so may its timeout. */
	enum awaited awaits = thread->polled > 1 && thread->awaits ? AWAITS_PEER : thread->awaits;
	const char *phrase = phrases[awaits][!thread->holder_count];

	if (!phrase)
		return;
	buffer_printf(out, "; %s%s", phrase, thread->holder_count ? " " : "");
	put_holders(out, thread);
}

static void put_wait(struct buffer *out, const struct page *page, const struct stuck_thread *thread)
{
	const struct text *file = thread->endpoint ?: thread->path;

	put_name(out, thread->comm, thread->pid, thread->tid);
	if (thread->state == 'T')
		return buffer_puts(out, " is stopped by a signal; kill -CONT continues it");
	buffer_printf(out, " in %s", thread->call ? thread->call->data : "the kernel");
	if (file)
		buffer_printf(out, " on %s", path_from(page->cwd, file->data));
	if (file && thread->polled > 1)
		buffer_printf(out, " and %s", counted(thread->polled - 1, "other fd").text);
	if (thread->untraced)
		buffer_puts(out, ", not traced");
	else
		buffer_printf(out, " for at least %s", show_time(thread->dur).text);
	if (thread->state == 'D')
		buffer_printf(out, ", in state D (uninterruptible)%s%s",
			      thread->channel ? " at " : "", text_string(thread->channel) ?: "");
	put_other_side(out, thread);
}

/* From the program's own innermost frame outwards, after the C library's function if any. */
static void put_stack(struct page *page, const struct hangs *hangs, const struct stack *stack,
		      uint32_t most)
{
	AUTO_BUFFER struct buffer line = {0};

	if (!stack || !stack->depth)
		return;

	uint32_t first = (uint32_t)MAX(stack->site, 0), end = stack->depth;

	while (end > first + 1 && stack->frames[end - 1].flags & FRAME_RUNTIME)
		end--;
	if (stack->via)
		buffer_printf(&line, "%s < ", stack->via->data);
	for (uint32_t i = first; i < MIN(end, first + most); i++) {
		buffer_puts(&line, i > first ? " < " : "");
		frame_put_label(&line, late_names_resolve(hangs->names, &stack->frames[i]), true);
	}
	page_say(page, FAINT, "            ", "%s%s", buffer_string(&line),
		 end > first + most ? " < ..." : "");
}

/* Whether the sentence about one of them holds for the other too. */
static bool wait_alike(const struct stuck_thread *a, const struct stuck_thread *b)
{
	return text_equal(a->path, b->path) && a->holder_count == b->holder_count &&
	       (!a->holder_count ||
		(a->holders[0].pid == b->holders[0].pid && a->holders[0].tid == b->holders[0].tid));
}

/* Threads with equal stacks: a line for each of the first few waits, then the stack once. */
static void put_group(struct page *page, const struct hangs *hangs,
		      const struct stuck_thread *const *group, size_t count, bool brief)
{
	const char *lead = group[0]->deadlocked ? "Deadlock  " : "Blocked   ";
	size_t told = 0;

	for (size_t lines = 0; told < count && lines < (brief ? 1 : THREADS_SHOWN); lines++) {
		AUTO_BUFFER struct buffer line = {0};
		const struct stuck_thread *shortest = group[told];
		size_t alike = 1;

		for (; told + alike < count && wait_alike(group[told], group[told + alike]);
		     alike++)
			if (group[told + alike]->dur < shortest->dur)
				shortest = group[told + alike];
		if (alike > 1)
			buffer_printf(&line, "%s like ", counted((int64_t)alike, "thread").text);
		put_wait(&line, page, shortest);
		page_say(page, group[0]->deadlocked ? ALERT : PLAIN, lines ? "          " : lead,
			 "%s", buffer_string(&line));
		told += alike;
	}
	if (told < count)
		page_say(page, PLAIN, "          ", "and %s with the same stack",
			 counted((int64_t)(count - told), "more thread").text);
	put_stack(page, hangs, group[0]->stack, brief ? BRIEF_FRAMES : FRAMES_SHOWN);
}

static void put_blocked(struct page *page, const struct hangs *hangs, bool brief)
{
	size_t next = 0;

	for (size_t groups = 0;
	     next < hangs->blocked_count && groups < (brief ? BRIEF_GROUPS : GROUPS_SHOWN);
	     groups++) {
		const struct stuck_thread *const *group = hangs->blocked + next;
		size_t count = 1;

		while (next + count < hangs->blocked_count &&
		       !stuck_compare(group[0], group[count]))
			count++;
		put_group(page, hangs, group, count, brief);
		next += count;
	}
	if (next < hangs->blocked_count)
		page_say(page, FAINT, "          ", "... and %s; --json has all",
			 counted((int64_t)(hangs->blocked_count - next), "more thread").text);
}

bool put_hangs_lead(struct page *page, const struct analysis_result *result)
{
	const struct hangs *hangs = result->hangs;

	if (!hangs)
		return false;
	if (hangs->children_left_out)
		page_say(page, ALERT, "Left out  ", "%s that ran before the attach; --tree adds %s",
			 counted(hangs->children_left_out, "child process").text,
			 hangs->children_left_out == 1 ? "it" : "them");
	return hangs->children_left_out && !result->is_hung;
}

void put_hangs(struct page *page, const struct analysis_result *result, bool brief)
{
	if (!result->hangs)
		return;
	put_open_fds(page, result->hangs, brief);
	put_blocked(page, result->hangs, brief);
}
