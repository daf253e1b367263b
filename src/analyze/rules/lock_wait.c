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

enum lock_request { REQUEST_OTHER, REQUEST_TRY, REQUEST_WAIT };

static enum lock_request request_of(const struct call_event *call)
{
	uint32_t command = (uint32_t)call->args[1].value;
	struct lock_facts lock;

	if (call->row->id == CALL_flock)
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
static int64_t retry_time(const struct access *access)
{
	struct thread *thread = access->thread;
	bool retries =
		thread->refused == access->state && access->start - thread->refused_at <= RETRY_MAX;
	int64_t time = retries ? MAX(access->end - thread->refused_at, 0) : 0;

	if (access->call->error == EAGAIN || access->call->error == EACCES) {
		thread->refused = access->state;
		thread->refused_at = access->end;
		return time;
	}
	if (retries)
		thread->refused = NULL;
	return time;
}

static void observe(struct findings *findings, const struct access *access)
{
	enum lock_request request = access->state ? request_of(access->call) : REQUEST_OTHER;

	if (request == REQUEST_OTHER)
		return;

	struct file_state *file = access->state;
	int64_t time = request == REQUEST_TRY ? retry_time(access) : access->sample.time;

	if (time >= (request == REQUEST_TRY ? 1 : WAIT_MIN))
		findings_tally(
			findings, &lock_wait_rule, access_origin(access),
			&(struct suspect){
				.time = time,
				.measure = time,
				.needless = request == REQUEST_TRY,
				.peer = file->locker == access->event->pid ? 0 : file->locker,
				.call = access->call->row->name,
			});
	if (access->succeeded)
		file->locker = access->event->pid;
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
	.ops = OP_BIT(OP_LOCK),
	.splits_by_file = true,
	.observe = observe,
	VERDICT_FUNCTIONS,
};
