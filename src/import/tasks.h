/* The threads of a log: how they begin, exec, get signals and end. */
#pragma once

#include "base/hash.h"
#include "import/line.h"
#include "import/log_view.h"
#include "model/pipeline.h"

struct log_task {
	struct actor actor; /* owned */
	struct files files;

	/* The call whose line strace left unfinished. */
	const struct call *row; /* NULL if there is none */
	struct buffer entry;	/* the text of its arguments so far */
	int64_t entry_time;
	struct open_call *call; /* NULL until the text names all its files and offsets */
	pid_t early_child;	/* one whose lines came before this fork returned */

	bool leaving; /* it has called exit or exit_group */
	int status;
	UT_hash_handle hh;
};

/* The state of an import. */
struct log_run {
	struct pipeline pipeline;
	struct log_view view;
	struct log_task *tasks; /* oldest first */
	int64_t now;		/* the latest time of any line */
	uint64_t children_left_out;
	bool has_exit_lines; /* strace -qq has none */
	bool may_hide_moves; /* the log may lack seeks or transfers */
	bool shows_seeks;    /* -e trace=!lseek leaves no other sign than that there is none */
	bool has_opened;     /* any offset may be known by now */
	/* Whether a new child's lines are in the log; `context` is `owner`. */
	bool (*follows)(void *context, pid_t child);
	void *owner;
};

struct log_task *log_task_find(const struct log_run *run, pid_t tid);
/* A task whose beginning the log does not show. */
struct log_task *log_task_add(struct log_run *run, pid_t tid) NEVER_NULL;
/* `flags` are clone's. */
struct log_task *log_task_spawn(struct log_run *run, struct log_task *parent, pid_t tid,
				uint64_t flags, int64_t time);
void log_task_rename(struct log_run *run, struct log_task *task, pid_t tid);
void log_task_exec(struct log_run *run, struct log_task *task, struct text *path, int64_t time);
/* Both take what stands between the dashes or plus signs, and are false if it makes no sense. */
bool log_task_signal(struct log_run *run, struct log_task *task, struct span text, int64_t time);
bool exit_parse(struct span text, struct exit_event *exit);
/* Frees the task, which has no call in flight. `exit` is NULL if its end is not in the log. */
void log_task_remove(struct log_run *run, struct log_task *task, const struct exit_event *exit,
		     int64_t time);

static inline struct model_context log_task_context(struct log_run *run, struct log_task *task)
{
	run->view.pid = task->actor.pid;
	return (struct model_context){&run->pipeline.model, &task->files, &run->view.view};
}
