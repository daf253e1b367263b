/*
 * Takes the facts that say why a call failed, while they hold. Any healthy run has hundreds of
 * missing names, and some have thousands of other errors. So only the first few errors of a
 * process are looked into at once; its latest others wait until it exits, and missing names
 * are looked into only if that is with a failure.
 */
#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/program_file.h"
#include "capture/diagnosis/facts.h"
#include "capture/diagnosis/failure_path.h"
#include "capture/diagnosis/failure_port.h"
#include "capture/diagnosis/failure_words.h"
#include "event/sockaddr.h"
#include "tracee/proc.h"

enum { PROMPT_LOOKS = 16, DEFERRED_LOOKS = 32, PORT_LOOKS = 8 };

/* Of a process that has had an error, or has written to its standard error. */
struct trouble {
	pid_t pid;
	struct buffer words;
	unsigned prompt_looks;
	struct attempt deferred[DEFERRED_LOOKS]; /* a ring; it owns the paths */
	size_t deferred_count;
	bool shares_files; /* with the tracer, at its exit */
	UT_hash_handle hh;
};

struct failure_watch {
	struct extension extension;
	struct tracer *tracer;
	struct trouble *troubles;
	unsigned port_looks; /* each goes through the fds of every process */
	char *loader;	     /* as the latest program named it */
};

static struct failure_watch *watch_of(struct extension *extension)
{
	return container_of(extension, struct failure_watch, extension);
}

static struct trouble *find_trouble(struct failure_watch *watch, pid_t pid)
{
	struct trouble *trouble;

	HASH_FIND(hh, watch->troubles, &pid, sizeof(pid), trouble);
	return trouble;
}

static struct trouble *trouble_of(struct failure_watch *watch, const struct task *task)
{
	struct trouble *trouble = find_trouble(watch, task->process->pid);

	if (!trouble) {
		trouble = NEW(struct trouble);
		trouble->pid = task->process->pid;
		HASH_ADD(hh, watch->troubles, pid, sizeof(trouble->pid), trouble);
	}
	return trouble;
}

static void trouble_free(struct trouble *trouble)
{
	for (size_t i = 0; i < DEFERRED_LOOKS; i++)
		text_unref(trouble->deferred[i].path);
	buffer_deinit(&trouble->words);
	free(trouble);
}

static void send_fact(const struct task *task, const struct fact *fact, int64_t time)
{
	struct event event = fact_event(task->tracer, task, fact);

	/* A record is read some time after its call, and before those that follow it. */
	event.ts += time - task->tracer->now;
	account_send(task->tracer, &event);
}

static void look_into(const struct task *task, const struct attempt *attempt, int64_t time)
{
	struct explanation found;

	if (explain_attempt(task->tid, attempt, &found))
		send_fact(task, &found.fact, time);
}

static void note_path(struct trouble *trouble, const struct task *task,
		      const struct call_event *call, const struct file *file, int64_t time)
{
	/* Printing an error message makes libc look for a dozen translations. */
	if (!file || !file->path || file->path->data[0] != '/' ||
	    has_prefix(file->path->data, "/usr/share/locale"))
		return;

	struct attempt attempt = attempt_of(call, file);
	struct attempt *slot = &trouble->deferred[trouble->deferred_count % DEFERRED_LOOKS];

	if (call->error != ENOENT && call->error != ENOTDIR &&
	    trouble->prompt_looks < PROMPT_LOOKS) {
		trouble->prompt_looks++;
		if (shares_our_files(task))
			look_into(task, &attempt, time);
		return;
	}
	text_ref(attempt.path);
	text_unref(slot->path);
	*slot = attempt;
	trouble->deferred_count++;
}

static void note_limit(struct trouble *trouble, const struct task *task, int error, int64_t time)
{
	struct fact fact = {.kind = FACT_LIMIT, .numbers[FACT_ERRNO] = error};
	struct rlimit limit;

	if (trouble->prompt_looks >= PROMPT_LOOKS ||
	    prlimit(task->tid, error == EMFILE ? RLIMIT_NOFILE : RLIMIT_FSIZE, NULL, &limit) < 0 ||
	    limit.rlim_cur == RLIM_INFINITY)
		return;
	trouble->prompt_looks++;
	fact.numbers[FACT_AMOUNT] = (int64_t)limit.rlim_cur;
	send_fact(task, &fact, time);
}

static void note_port(struct failure_watch *watch, const struct task *task, unsigned port,
		      int64_t time)
{
	if (!port || watch->port_looks >= PORT_LOOKS)
		return;
	watch->port_looks++;

	pid_t holder = port_holder(task->tid, port);
	AUTO_TEXT struct text *comm = holder ? proc_comm(holder) : NULL;
	struct fact fact = {
		.kind = FACT_PORT_HOLDER,
		.numbers =
			{[FACT_ERRNO] = EADDRINUSE, [FACT_AMOUNT] = port, [FACT_HOLDER] = holder},
		.other_comm = comm ? comm->data : NULL,
	};

	if (comm)
		send_fact(task, &fact, time);
}

static void note_error(struct failure_watch *watch, const struct task *task,
		       const struct call_event *call, int64_t time)
{
	switch (call->error) {
	case ENOENT:
	case ENOTDIR:
	case EACCES:
	case ENOSPC:
	case EDQUOT:
	case EROFS:
		note_path(trouble_of(watch, task), task, call, call->source.file, time);
		note_path(trouble_of(watch, task), task, call, call->target.file, time);
		break;
	case EMFILE:
	case EFBIG:
		note_limit(trouble_of(watch, task), task, call->error, time);
		break;
	case EADDRINUSE:
		if (call->row->action == DOES_BIND)
			note_port(watch, task, sockaddr_port(call->args[1].in), time);
		break;
	default:
		break;
	}
}

/* A shell writes to its standard error through a copy of the fd. */
static bool writes_standard_error(const struct task *task, const struct open_call *call)
{
	const struct call_event *event = &call->model.event;

	return event->row->action == DOES_WRITE && event->bytes > 0 &&
	       call->model.held[0] == files_get(&task->files, STDERR_FILENO);
}

/* A rename succeeds alike whether or not its target exists. NULL for another call. */
static const struct text *rename_target(const struct open_call *call)
{
	const struct call_event *event = &call->model.event;

	return call->selected && event->row->action == DOES_RENAME && event->target.file
		       ? event->target.file->path
		       : NULL;
}

static void send_was_there(const struct task *task, const struct text *path, int64_t time)
{
	send_fact(task, &(struct fact){.kind = FACT_WAS_THERE, .path = path->data}, time);
}

static void call_entered(struct extension *extension UNUSED, struct task *task,
			 struct open_call *call)
{
	const struct text *target = rename_target(call);
	struct stat status;

	if (target && !task->tracer->serves_fuse && lstat(target->data, &status) == 0 &&
	    shares_our_files(task))
		send_was_there(task, target, task->tracer->now);
}

static void call_ended(struct extension *extension, struct task *task, struct open_call *call,
		       struct memory *memory)
{
	struct failure_watch *watch = watch_of(extension);
	const struct call_event *event = &call->model.event;

	if (!call->selected || !tracer_is_recording(task->tracer))
		return;
	if (rename_target(call) && !call_stopped(event) && call->replaced.inode)
		send_was_there(task, rename_target(call), call->began + event->dur);
	if (event->error && !(event->flags & CALL_INJECTED))
		note_error(watch, task, event, call->began + event->dur);
	else if (task->tracer->options->string_limit && writes_standard_error(task, call))
		last_words_add(&trouble_of(watch, task)->words, memory, event);
}

/* The kernel maps the loader without a call. */
static void executed(struct extension *extension, struct task *task)
{
	struct failure_watch *watch = watch_of(extension);

	if (!task_is_reported(task) || task->tracer->serves_fuse ||
	    !tracer_is_recording(task->tracer))
		return;

	bool is_script;
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", task->tid);
	AUTO_FREE char *loader = program_interpreter(program, &is_script);

	if (!loader || (watch->loader && strcmp(loader, watch->loader) == 0) ||
	    !shares_our_files(task))
		return;

	AUTO_FREE char *path = realpath(loader, NULL);

	if (path)
		send_fact(task, &(struct fact){.kind = FACT_LOADER_MAPPED, .path = path},
			  task->tracer->now);
	free(watch->loader);
	watch->loader = TAKE(loader);
}

static void look_into_deferred(const struct trouble *trouble, const struct task *task, bool denials)
{
	for (size_t i = 0; trouble->shares_files && i < DEFERRED_LOOKS; i++) {
		const struct attempt *attempt =
			&trouble->deferred[(trouble->deferred_count + i) % DEFERRED_LOOKS];

		if (attempt->path && (attempt->error == EACCES) == denials)
			look_into(task, attempt, task->tracer->now);
	}
}

/* Whether end_trouble() or the process's exit stop has anything to look into. */
static bool has_questions(const struct trouble *trouble, const struct task *task)
{
	for (size_t i = 0; i < DEFERRED_LOOKS; i++)
		if (trouble->deferred[i].path && trouble->deferred[i].error == EACCES)
			return true;
	/* Another thread could yet end the process with a status of its own. */
	return task->process->threads->next || !ptrace_exits_with_zero(task->tid);
}

/* By the time of its final status, the process's ids and root are gone. */
static void exiting(struct extension *extension, struct task *task)
{
	struct trouble *trouble = find_trouble(watch_of(extension), task->tid);

	if (!trouble || !trouble->deferred_count || !has_questions(trouble, task))
		return;
	trouble->shares_files = shares_our_files(task);
	look_into_deferred(trouble, task, true);
}

/* Sends what is left, which must come before the process's exit event. */
static void end_trouble(struct failure_watch *watch, const struct task *leader, bool failed)
{
	struct trouble *trouble = find_trouble(watch, leader->tid);

	if (!trouble)
		return;
	if (failed && !watch->tracer->serves_fuse)
		look_into_deferred(trouble, leader, false);
	if (trouble->words.size)
		send_fact(leader,
			  &(struct fact){.kind = FACT_LAST_WORDS,
					 .output = last_words_of(&trouble->words)},
			  watch->tracer->now);
	HASH_DEL(watch->troubles, trouble);
	trouble_free(trouble);
}

static void stopped(struct extension *extension, struct task *task, int wait_status)
{
	if (!WIFSTOPPED(wait_status))
		end_trouble(watch_of(extension), task, wait_status != 0);
}

static void finish(struct extension *extension)
{
	struct failure_watch *watch = watch_of(extension);

	for (const struct task *task = watch->tracer->tasks; task; task = task->hh.next)
		end_trouble(watch, task, false);
}

static void free_watch(struct extension *extension)
{
	struct failure_watch *watch = watch_of(extension);

	HASH_RELEASE(watch->troubles, trouble_free);
	free(watch->loader);
	free(watch);
}

int failure_init(struct tracer *tracer)
{
	if (!tracer->options->account)
		return 0;

	struct failure_watch *watch = NEW(struct failure_watch);

	watch->tracer = tracer;
	watch->extension = (struct extension){
		.stopped = stopped,
		.executed = executed,
		.call_entered = call_entered,
		.call_ended = call_ended,
		.exiting = exiting,
		.finish = finish,
		.free = free_watch,
	};
	tracer->extensions[EXTENSION_FAILURE] = &watch->extension;
	return 0;
}
