/* Traced threads, and what they share. */
#pragma once

#include "base/hash.h"
#include "capture/core/extension.h"
#include "capture/core/timer.h"
#include "model/model.h"
#include "tracee/registers.h"

struct space {
	unsigned references;
	void *slots[EXTENSION_COUNT];
};

struct process {
	pid_t pid;
	pid_t own_pid; /* in its pid namespace; 0 until needed */
	struct task *threads;
	struct space *space;
};

struct task {
	struct tracer *tracer;
	pid_t tid;
	struct process *process;
	struct files files;
	struct view view; /* through ptrace and /proc */
	struct text *comm;
	struct text *tag; /* given to its events in place of --tag; owned */

	bool reported;	  /* its events go to the sink */
	bool modelled;	  /* reported, or it shares fds or directories with such a task */
	bool own_filter;  /* which may hide calls from ours: it gets entry and exit stops */
	bool is_new;	  /* has not stopped yet */
	bool is_attached; /* found running by -p */
	bool exiting;
	bool cloning;	/* has entered a clone, whose `clone_flags` are known, and not stopped since
			 */
	bool listening; /* in a group stop */
	bool in_syscall;    /* entered, and to be stopped at the exit */
	bool awaits_frame;  /* resumed with a signal, to stop again before any handler runs */
	bool settled;	    /* see arch/leaving.h */
	bool held;	    /* see task_hold() */
	bool stop_deferred; /* it is held at a stop, and would have been resumed with: */
	int deferred_signal;

	struct raw_call raw;	/* the call that it last entered */
	const struct call *row; /* its row, if the call is trapped */
	int64_t entered_at;
	int found_in;		/* the number of the call that -p found it blocked in, or NONE */
	uint64_t clone_flags;	/* of that call, as the program gave them */
	uint64_t table_changes; /* of its fd table, when that call began, or UINT64_MAX */
	struct open_call *call; /* in flight, or NULL */
	struct open_call *suspended; /* waiting for a signal handler to return; innermost first */
	struct shield *shield;	     /* see shield.h */

	void *slots[EXTENSION_COUNT];
	struct task *prev, *next; /* among its process's threads */
	UT_hash_handle hh;
};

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

/* Lets a stopped task run, with a signal or 0, until the next stop that its state calls for. */
void task_resume(struct task *task, int signal);
/* False if the task was killed since it stopped, and is gone or at its exit stop. */
bool task_get_siginfo(pid_t tid, siginfo_t *info);
/* Asks a running task for a stop. */
void task_interrupt(struct task *task);
/* Keeps the task at its present stop, though the loop is done with it, until task_release(). */
void task_hold(struct task *task);
void task_release(struct task *task);

/* The task's place in the fd model, seen through ptrace and /proc as of now. */
struct model_context task_context(struct task *task);
/* Its stack, with a reference; NULL without -k. The task must be stopped. */
struct stack *task_stack(struct task *task);
