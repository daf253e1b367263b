#include "import/tasks.h"

#include <sched.h>
#include <signal.h>

#include "base/match.h"
#include "import/values.h"

enum { COMM_LENGTH = 15 };

struct log_task *log_task_find(const struct log_run *run, pid_t tid)
{
	struct log_task *task;

	HASH_FIND_INT(run->tasks, &tid, task);
	return task;
}

static struct log_task *new_task(struct log_run *run, pid_t pid, pid_t tid)
{
	struct log_task *task = NEW(struct log_task);

	task->actor = (struct actor){.pid = pid, .tid = tid};
	HASH_ADD_INT(run->tasks, actor.tid, task);
	return task;
}

struct log_task *log_task_add(struct log_run *run, pid_t tid)
{
	const struct run *header = &run->pipeline.emitter.run;
	struct log_task *task = new_task(run, tid, tid);

	files_init(&task->files);
	if (tid == header->pid && header->cwd[0] == '/')
		log_view_set_cwd(&task->files, text_from(header->cwd));
	return task;
}

struct log_task *log_task_spawn(struct log_run *run, struct log_task *parent, pid_t tid,
				uint64_t flags, int64_t time)
{
	struct emitter *emitter = &run->pipeline.emitter;
	struct log_task *child = new_task(run, flags & CLONE_THREAD ? parent->actor.pid : tid, tid);
	struct event event = emitter_event(emitter, &parent->actor, EVENT_SPAWN, time);

	child->actor.comm = text_ref(parent->actor.comm);
	files_inherit(&child->files, &parent->files, flags);
	event.spawn = (struct spawn_event){child->actor.pid, tid,
					   (flags & CLONE_THREAD ? SPAWN_THREAD : 0) |
						   (flags & CLONE_FILES ? SPAWN_SHARES_FDS : 0) |
						   (flags & CLONE_FS ? SPAWN_SHARES_CWD : 0)};
	emitter_send(emitter, &event);
	return child;
}

void log_task_rename(struct log_run *run, struct log_task *task, pid_t tid)
{
	HASH_DEL(run->tasks, task);
	task->actor.pid = task->actor.tid = tid;
	HASH_ADD_INT(run->tasks, actor.tid, task);
}

void log_task_exec(struct log_run *run, struct log_task *task, struct text *path, int64_t time)
{
	struct emitter *emitter = &run->pipeline.emitter;
	const char *name = path ? last_component(path->data) : NULL;

	files_unshare(&task->files, CLONE_FILES);
	text_replace(&task->actor.comm, name ? text_new(name, strnlen(name, COMM_LENGTH)) : NULL);

	struct event event = emitter_event(emitter, &task->actor, EVENT_EXEC, time);

	event.exec = (struct exec_event){path, task->actor.tid};
	emitter_send(emitter, &event);
}

static int signal_code(struct span text)
{
#define CODE(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}
	static const struct {
		const char *name;
		int value;
	} codes[] = {
		CODE(SI_KERNEL),     CODE(SI_QUEUE),	CODE(SI_TIMER),	   CODE(SI_MESGQ),
		CODE(SI_ASYNCIO),    CODE(SI_SIGIO),	CODE(SI_TKILL),	   CODE(CLD_EXITED),
		CODE(CLD_KILLED),    CODE(CLD_DUMPED),	CODE(CLD_TRAPPED), CODE(CLD_STOPPED),
		CODE(CLD_CONTINUED), CODE(SEGV_MAPERR), CODE(SEGV_ACCERR), CODE(BUS_ADRALN),
		CODE(BUS_ADRERR),    CODE(FPE_INTDIV),	CODE(ILL_ILLOPC),  CODE(ILL_ILLOPN),
	};
#undef CODE

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (span_is(text, codes[i].name))
			return codes[i].value;
	return (int)value_parse(text, SET_NONE, ARCH_NATIVE);
}

static uint64_t info_member(struct span info, const char *name)
{
	return value_parse(span_member(info, name), SET_NONE, ARCH_NATIVE);
}

bool log_task_signal(struct log_run *run, struct log_task *task, struct span text, int64_t time)
{
	struct emitter *emitter = &run->pipeline.emitter;
	struct event event = emitter_event(emitter, &task->actor, EVENT_SIGNAL, time);
	bool stopped = span_take(&text, "stopped by ");
	const char *brace = span_find(text, "{");
	struct span info = {brace ? brace : text.end, text.end};

	event.signal = (struct signal_event){
		.number = value_signal(text),
		.code = signal_code(span_member(info, "si_code")),
		.sender = (pid_t)info_member(info, "si_pid"),
		.uid = (uint32_t)info_member(info, "si_uid"),
		.status = (int)info_member(info, "si_status"),
		.addr = info_member(info, "si_addr"),
		.stopped = stopped,
	};
	if (event.signal.number)
		emitter_send(emitter, &event);
	return event.signal.number;
}

bool exit_parse(struct span text, struct exit_event *exit)
{
	uint64_t status;

	*exit = (struct exit_event){.core_dumped = span_find(text, "(core dumped)")};
	if (span_take(&text, "killed by "))
		return (exit->signal = value_signal(text));
	if (!span_take(&text, "exited with ") || !span_take_digits(&text, 10, &status))
		return false;
	exit->status = (uint8_t)status;
	return true;
}

void log_task_remove(struct log_run *run, struct log_task *task, const struct exit_event *exit,
		     int64_t time)
{
	struct emitter *emitter = &run->pipeline.emitter;
	struct event event = emitter_event(emitter, &task->actor, EVENT_EXIT, time);

	if (exit) {
		event.exit = *exit;
		emitter_send(emitter, &event);
	}
	HASH_DEL(run->tasks, task);
	files_deinit(&task->files);
	buffer_deinit(&task->entry);
	text_release(&task->actor.comm);
	free(task);
}
