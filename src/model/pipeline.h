/*
 * The one path from "a call began" to an event, for stops, records and ring requests
 * alike. A source takes a call through these steps, in this order:
 *
 *	call_new  call_resolve  call_begin  call_end or call_give_up  call_emit
 *
 * Nothing here touches a tracee: the context's view supplies its memory and files.
 */
#pragma once

#include "model/emitter.h"
#include "model/model.h"
#include "model/raw_call.h"

struct open_call;

/* Zero-initialise, then set what applies. */
struct pipeline {
	struct model model;
	struct emitter emitter;
	uint32_t string_limit; /* -s */
	/* Told of each call that has returned, ring requests too, before it is sent. May be NULL.
	 */
	void (*ended)(struct pipeline *pipeline, struct open_call *call);

	struct open_call *unannounced; /* calls in flight without a pending event, oldest first */
	struct open_call *spare;
};

/* All zero for none. */
struct inode_id {
	uint64_t device, inode;
};

struct open_call {
	struct model_call model; /* holds the event */
	struct fetch fetch;
	struct pipeline *pipeline;
	struct actor actor;  /* owned; the tag is that at the entry */
	struct stack *stack; /* owned */
	int64_t began;
	int64_t overlooked; /* how long it lay at a stop while the source was busy with others */
	bool selected;	    /* it becomes an event */

	/* For the source's own use. */
	void *owner;
	struct raw_call raw;
	int64_t returned_at; /* of a recorded call that is on its way to a stop; else 0 */
	struct inode_id moved, replaced; /* by a recorded rename or unlink, if it succeeds */
	bool interrupted;		 /* the kernel will restart it or fail it with EINTR */
	struct open_call *outer;	 /* among those that signal handlers have interrupted */

	struct open_call *prev, *next; /* among unannounced calls; `prev` is NULL outside */
};

void pipeline_deinit(struct pipeline *pipeline);
/* Sends a pending event for each call that has by now blocked for a noticeable time. */
void pipeline_announce(struct pipeline *pipeline, int64_t now);

/* `event` has the row and the arguments' values. A call that is not selected only feeds the model.
 */
struct open_call *call_new(struct pipeline *pipeline, const struct call_event *event,
			   const struct actor *actor, bool selected) NEVER_NULL;
/* Fetches the arguments from `memory`, and finds their files. */
void call_resolve(struct open_call *call, struct model_context *context, struct memory *memory);
/* The call starts to run. */
void call_begin(struct open_call *call, struct model_context *context, int64_t time);
/*
 * It has returned `result`, as the kernel gives it. `memory` is NULL if what the call
 * wrote can no longer be read, and the context's view if nothing can be asked about its fds.
 */
void call_end(struct open_call *call, struct model_context *context, struct memory *memory,
	      int64_t result, int64_t time);
/* It will never be seen to return. */
void call_give_up(struct open_call *call, struct model_context *context);
/* Sends the event and disposes of the call. */
void call_emit(struct open_call *call);

/* An exec or a prctl has changed the thread's id or name while the call was in flight. */
void call_rename_actor(struct open_call *call, pid_t tid, struct text *comm);
/* Another call with the same arguments and files, which has begun: for a multishot request. */
struct open_call *call_repeat(const struct open_call *call) NEVER_NULL;
