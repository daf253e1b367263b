/* busy-poll: the program asks again at once when nothing was ready. */
#include "analyze/rule.h"

enum { CALLS_MIN = 200 };
/* Libraries ask once or twice more at the end of a file, to be sure, before they close it. */
enum { TRIES_SPARE = 2 };

#define PAUSE_MAX (5 * MILLISECOND)
/* A poll that took longer than this did sleep. */
#define POLL_MAX (200 * MICROSECOND)

struct poll_history {
	int64_t moved_at;  /* when the thread last moved any bytes */
	int64_t polled_at; /* when its latest poll found nothing, or 0 */
	uint64_t tried;	   /* the opening of its latest try in vain */
	int64_t tries;	   /* those in vain since it moved bytes or closed that one */
};

static bool polls_in_vain(struct poll_history *history, const struct access *access)
{
	int64_t previous = history->polled_at;
	bool empty = access->succeeded && !access->call->ret && access->sample.time <= POLL_MAX;

	history->polled_at = empty ? access->end : 0;
	return empty && previous && access->start - previous <= PAUSE_MAX;
}

static bool tries_in_vain(const struct poll_history *history, const struct access *access)
{
	/* An event loop that gets work done between its tries is not spinning. */
	return access->use == USE_EMPTY && access->descriptor &&
	       access->descriptor->use == USE_EMPTY && access_pause(access) <= PAUSE_MAX &&
	       history->moved_at < access->descriptor->used_at && access->sample.time <= POLL_MAX;
}

static void observe(const struct rule_context *context, const struct access *access)
{
	struct poll_history *history = rule_thread_state(context, access->thread);
	uint64_t opening = access->file ? access->file->opening : 0;

	if (access->sample.bytes > 0) {
		*history = (struct poll_history){.moved_at = access->end};
	} else if (access->call->op == OP_CLOSE) {
		if (opening == history->tried)
			history->tries = 0;
	} else if (access->call->op == OP_WAIT) {
		if (polls_in_vain(history, access))
			rule_add_call(context, access, true);
	} else if (tries_in_vain(history, access)) {
		history->tried = opening;
		if (++history->tries > TRIES_SPARE)
			rule_add_call(context, access, true);
	}
}

static bool holds(const struct rule_tally *sum)
{
	return sum->calls >= CALLS_MIN;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	put_calls(out, &cause->sum, "");
	put_on_files(out, cause);
	buffer_puts(out, " found nothing ready, right after one that had not either");
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	if (strstr(cause->sum.call, "poll") || strstr(cause->sum.call, "select"))
		buffer_puts(out,
			    "give it a timeout above zero, so that it sleeps until there is work");
	else if (cause->file && cause->file->key.row->kind == KIND_FILE)
		buffer_puts(out,
			    "stop at the end of the file, or wait for it to grow with inotify");
	else
		buffer_puts(out,
			    "wait in poll or epoll, or make the descriptor blocking; a read of "
			    "0 bytes means that the peer is gone");
}

const struct finding_rule busy_poll_rule = {
	.id = "busy-poll",
	.is_cached = true,
	.state_sizes[PER_THREAD] = sizeof(struct poll_history),
	.ops = OP_BIT(OP_READ) | OP_BIT(OP_WRITE) | OP_BIT(OP_COPY) | OP_BIT(OP_NET) |
	       OP_BIT(OP_WAIT) | OP_BIT(OP_OPEN) | OP_BIT(OP_CLOSE),
	.observe = observe,
	VERDICT_FUNCTIONS,
};
