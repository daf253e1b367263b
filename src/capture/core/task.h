/* Traced threads, and what they share. */
#pragma once

#include "base/hash.h"
#include "capture/core/tracer.h"
#include "tracee/ptrace.h"
#include "tracee/remote.h"

struct space {
	unsigned references;
	void *slots[EXTENSION_COUNT];
	struct detached_space *detached; /* see capture/detached */
};

struct process {
	pid_t pid;
	pid_t own_pid; /* in its pid namespace; 0 until needed */
	struct task *threads;
	struct space *space;
};

enum task_interest {
	TASK_IGNORED,  /* it is traced only because it carries the filter */
	TASK_MODELLED, /* it shares fds or directories with a reported task */
	TASK_REPORTED, /* its events go to the sink */
};

enum task_phase {
	TASK_NEW, /* it has not stopped yet */
	TASK_RUNNING,
	TASK_LISTENING, /* in a group stop */
	TASK_EXITING,	/* it has had its exit stop */
};

enum task_hold {
	NOT_HELD,
	HOLD_WANTED, /* task_resume() will leave it at its stop */
	HELD,	     /* ... and has done so */
};

/* The clone, fork or vfork that a task last entered. */
struct clone_state {
	bool entered;		/* its flags are known, and the task has not stopped since */
	uint64_t flags;		/* as the program gave them */
	uint64_t table_changes; /* of its fd table, when the call began, or UINT64_MAX */
};

struct task {
	struct tracer *tracer;
	pid_t tid;
	struct process *process;
	struct files files;
	struct view view; /* through ptrace and /proc */
	struct text *comm;
	struct text *tag; /* given to its events in place of --tag; owned */

	enum task_interest interest;
	enum task_phase phase;
	enum task_hold hold;
	int held_signal; /* that it would have been resumed with */

	bool is_attached;  /* found running by -p */
	bool own_filter;   /* which may hide calls from ours: it gets entry and exit stops */
	bool in_syscall;   /* entered, and to be stopped at the exit */
	bool awaits_frame; /* resumed with a signal, to stop again before any handler runs */
	bool settled;	   /* see stops/leaving.h */
	/* A call that is about to start over at `real`, and belongs at `shown`; or zeros. */
	struct moved_restart {
		uint64_t real, shown;
	} moved;

	struct raw_call raw;	/* the call that it last entered */
	const struct call *row; /* its row, if the call is trapped */
	int64_t entered_at;
	int found_in; /* the number of the call that -p found it blocked in, or NONE */
	struct clone_state clone;
	struct open_call *call;	     /* in flight, or NULL */
	struct open_call *suspended; /* waiting for a signal handler to return; innermost first */
	struct shield *shield;	     /* see shield.h */
	struct detached_task *detached; /* see capture/detached */
	uint64_t reads, writes; /* calls that were followed, of those that /proc/TID/io counts */

	void *slots[EXTENSION_COUNT];
	struct task *prev, *next; /* among its process's threads */
	UT_hash_handle hh;
};

static inline bool task_is_reported(const struct task *task)
{
	return task->interest == TASK_REPORTED;
}

static inline bool task_is_modelled(const struct task *task)
{
	return task->interest >= TASK_MODELLED;
}

static inline bool task_is_exiting(const struct task *task)
{
	return task->phase == TASK_EXITING;
}

/* Whether no other thread can run in the task's memory. */
static inline bool task_is_alone(const struct task *task)
{
	return !task->process->threads->next && task->process->space->references == 1;
}

static inline struct actor task_actor(const struct task *task)
{
	return (struct actor){task->process->pid, task->tid, task->comm, task->tag};
}

struct task *task_find(const struct tracer *tracer, pid_t tid);

/* A task whose parent is not known. It joins process `pid` if that is traced already. */
struct task *task_adopt(struct tracer *tracer, pid_t tid, pid_t pid);
/* A child of `parent`, sharing what clone's `flags` say. */
struct task *task_spawn(struct task *parent, pid_t tid, uint64_t flags);
/* Gives the task the fresh address space and private fd table that exec gave it. */
void task_renew(struct task *task);
void task_change_tid(struct task *task, pid_t tid);
/* Its calls must have been ended. */
void task_free(struct task *task);

size_t process_thread_count(const struct process *process);

/* Whether it is to stop at the next entry or exit of a call, whatever the filter says. */
bool task_wants_call_stops(const struct task *task);
/* Lets a stopped task run, with a signal or 0, until the next stop that its state calls for. */
void task_resume(struct task *task, int signal);
/* Asks a running task for a stop. */
void task_interrupt(struct task *task);
/* Keeps the task at its present stop, though the loop is done with it, until task_release(). */
void task_hold(struct task *task);
void task_release(struct task *task);

/* The task's place in the fd model, seen through ptrace and /proc as of now. */
struct model_context task_context(struct task *task);

/* At a call's entry: borrows the task, and then makes that call start over. */
void task_borrow(struct task *task, struct remote *remote);
void task_give_back(struct task *task, struct remote *remote);

/* An event at `time`, with the task's ids, name and tag. `task` may be NULL. */
struct event tracer_event(const struct tracer *tracer, const struct task *task,
			  enum event_type type, int64_t time);
void tracer_emit_gap(struct tracer *tracer, const struct task *task, struct gap_event gap);
