/* lock-wait: the program waits for a file lock, in one call or by trying again. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "analyze/rule.h"
#include "event/arguments.h"

#define WAIT_MIN MILLISECOND
#define TOTAL_MIN (50 * MILLISECOND)
/* A try that comes later than this after a refusal is not waiting for the lock. */
#define RETRY_MAX (1100 * MILLISECOND)

/* The commands of i386's fcntl64. */
enum { SETLK64 = 13, SETLKW64 = 14 };

/* A thread's latest attempt to lock that failed. */
struct lock_refusal {
	const struct file_state *file; /* NULL once the thread has got the lock */
	int64_t at;
};

/* A file's. */
struct lock_holder {
	pid_t pid; /* the latest process to get a lock */
};

enum lock_request { REQUEST_OTHER, REQUEST_TRY, REQUEST_WAIT };

static enum lock_request request_of(const struct call_event *call)
{
	uint32_t command = (uint32_t)call->args[1].value;
	struct lock_facts lock;

	if (call->row->action == DOES_FLOCK)
		return command & LOCK_UN   ? REQUEST_OTHER
		       : command & LOCK_NB ? REQUEST_TRY
					   : REQUEST_WAIT;
	if (call_lock_facts(call, &lock) && lock.type == F_UNLCK)
		return REQUEST_OTHER;
	if (command == F_SETLKW || command == F_OFD_SETLKW || command == SETLKW64)
		return REQUEST_WAIT;
	return command == F_SETLK || command == F_OFD_SETLK || command == SETLK64 ? REQUEST_TRY
										  : REQUEST_OTHER;
}

/* The time from a refusal to the next one, or to the try that gets that lock. */
static int64_t retry_time(const struct rule_context *context, const struct access *access)
{
	struct lock_refusal *refusal = rule_thread_state(context, access->thread);
	bool retries = refusal->file == access->state && access->start - refusal->at <= RETRY_MAX;
	int64_t time = retries ? MAX(access->end - refusal->at, 0) : 0;

	if (access->call->error == EAGAIN || access->call->error == EACCES) {
		refusal->file = access->state;
		refusal->at = access->end;
		return time;
	}
	if (retries)
		refusal->file = NULL;
	return time;
}

static void observe(const struct rule_context *context, const struct access *access)
{
	enum lock_request request = access->state ? request_of(access->call) : REQUEST_OTHER;

	if (request == REQUEST_OTHER)
		return;

	struct lock_holder *holder = rule_file_state(context, access->state);
	int64_t time = request == REQUEST_TRY ? retry_time(context, access) : access->sample.time;

	if (time >= (request == REQUEST_TRY ? 1 : WAIT_MIN))
		rule_add_suspect(
			context, access_origin(access),
			&(struct suspect){
				.time = time,
				.measure = time,
				.needless = request == REQUEST_TRY,
				.peer = holder->pid == access->event->pid ? 0 : holder->pid,
				.call = access->call->row->name,
			});
	if (access->succeeded)
		holder->pid = access->event->pid;
}

static void observe_blocked(const struct rule_context *context, const struct blocked_call *call,
			    int64_t time)
{
	if (call->op != OP_LOCK)
		return;

	const struct lock_holder *holder = rule_file_state(context, call->origin.state);

	rule_add_suspect(context, call->origin,
			 &(struct suspect){.time = time,
					   .measure = time,
					   .unfinished = true,
					   .peer = holder->pid,
					   .call = call->call});
}

static bool holds(const struct rule_tally *sum)
{
	return sum->time >= TOTAL_MIN;
}

static void put_evidence(struct buffer *out, const struct cause *cause)
{
	const struct rule_tally *sum = &cause->sum;

	buffer_printf(
		out, "%s for a lock on %s in %s",
		counted(sum->calls, 2 * sum->needless > sum->calls ? "repeated attempt" : "wait")
			.text,
		cause->what, sum->call);
	if (sum->calls > 1)
		buffer_printf(out, ", the longest %s", show_time(sum->most).text);
	if (sum->unfinished)
		buffer_puts(out, ", still waiting at the end");
	if (sum->peer)
		buffer_printf(out, "; process %d had locked it", sum->peer);
}

static void put_advice(struct buffer *out, const struct cause *cause)
{
	if (cause->software == SOFTWARE_SQLITE)
		buffer_puts(out, "keep transactions short, and set PRAGMA journal_mode=WAL");
	else
		buffer_puts(out, "hold the lock for less time, or lock only the range in use");
	if (!cause->sum.peer)
		buffer_puts(out, "; lslocks shows who holds it");
}

const struct finding_rule lock_wait_rule = {
	.id = "lock-wait",
	.measures_waits = true,
	.independent = true,
	.state_sizes[PER_THREAD] = sizeof(struct lock_refusal),
	.state_sizes[PER_FILE] = sizeof(struct lock_holder),
	.observe_blocked = observe_blocked,
	.ops = OP_BIT(OP_LOCK),
	.splits_by_file = true,
	.observe = observe,
	.saving = saves_all,
	VERDICT_FUNCTIONS,
};
