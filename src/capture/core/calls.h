/*
 * "A call began" and "a call ended": the door through which stops and buffered
 * records both become events. Nothing here uses ptrace; the context's view
 * supplies the task's memory and files.
 */
#pragma once

#include "capture/core/task.h"

struct open_call {
	struct model_call model; /* holds the event */
	struct fetch fetch;
	struct raw_call raw;
	struct task *task;
	struct stack *stack; /* owned */
	struct text *tag;    /* the task's at entry; owned */
	int64_t began;
	bool selected;		       /* it becomes an event */
	bool interrupted;	       /* the kernel will restart it or fail it with EINTR */
	struct open_call *outer;       /* among suspended or spare calls */
	struct open_call *prev, *next; /* among unannounced calls; `prev` is NULL outside */
};

/* Fetches the arguments and finds their files. NULL for a call that needs no attention. */
struct open_call *call_prepare(struct task *task, struct model_context *context,
			       const struct raw_call *raw);
/* The call starts to run. It becomes the task's call in flight. */
void call_begin(struct open_call *call, struct model_context *context, int64_t time);
/* It has returned `result`, as the kernel gives it. The task must not have run on yet. */
void call_end(struct open_call *call, struct model_context *context, int64_t result, int64_t time);
/* Sends the event of an ended call and disposes of it. The task may be running again. */
void call_emit(struct open_call *call);

/* A signal handler runs in the middle of the task's call, which may restart afterwards. */
void call_suspend(struct task *task);
/* If `raw` restarts a suspended call, makes that the one in flight again. */
bool call_take_up(struct task *task, const struct raw_call *raw);

/* These report the call in flight, or each call of the task, as never having returned. */
void call_abandon(struct task *task);
void calls_abandon(struct task *task);
/* Sends a pending event for each call that has by now blocked for a noticeable time. */
void calls_announce(struct tracer *tracer);
void calls_deinit(struct tracer *tracer);
