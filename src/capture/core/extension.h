/*
 * A feature that rides on the stops: stacks, probes, ring requests, injection.
 * The recorder follows the lives of tasks through these hooks too. Any hook may be
 * NULL. Hooks run in the order of enum extension_id, and a hook's task is stopped unless the hook
 * says otherwise.
 *
 * Each task and address space has a slot per extension, NULL at first. The
 * hooks that deal with tasks go on after `finish`, while tasks linger; events
 * are then dropped.
 */
#pragma once

#include <signal.h>

#include "base/util.h"

struct memory;
struct open_call;
struct space;
struct task;
struct tracer;

enum extension_id {
	EXTENSION_STACKS,
	EXTENSION_PROBES,
	EXTENSION_INJECT,
	EXTENSION_ASYNC,
	EXTENSION_TERMINAL,
	EXTENSION_RECORDER,
	EXTENSION_ACCOUNT,
	EXTENSION_FAILURE,
	EXTENSION_HANGS,
	EXTENSION_COUNT,
};

struct extension {
	/* Before anything else is done about a stop or, with the task gone, about its exit. */
	void (*stopped)(struct extension *extension, struct task *task, int wait_status);
	/* At any task's entry stop, with task->raw read. True if the call will not run now. */
	bool (*intercept)(struct extension *extension, struct task *task);
	/* The first stop of each task that -p found running. */
	void (*attached)(struct extension *extension, struct task *task);
	/* The child may not have stopped yet. `parent` is NULL if it died before saying so. */
	void (*spawned)(struct extension *extension, struct task *parent, struct task *child);
	/* The first stop of a spawned task. */
	void (*started)(struct extension *extension, struct task *task);
	/* At the exec event: the task has a new address space, and is still inside execve. */
	void (*executed)(struct extension *extension, struct task *task);

	/*
	 * At the entry stop of a trapped call of a modelled task, selected or not. Its
	 * arguments and files are known; the fd model has not yet acted on it.
	 */
	void (*call_entered)(struct extension *extension, struct task *task,
			     struct open_call *call);
	/* At its exit stop, before the result is used. It may change `*result` to match the task's.
	 */
	void (*call_returning)(struct extension *extension, struct task *task,
			       struct open_call *call, int64_t *result);
	/*
	 * A stopped or recorded call has returned. The task may have run on: `memory` holds what
	 * the record has kept of its own.
	 */
	void (*call_ended)(struct extension *extension, struct task *task, struct open_call *call,
			   struct memory *memory);
	/* Only at a stop: its event is complete and about to be sent. Not if it never returned. */
	void (*call_returned)(struct extension *extension, struct task *task,
			      struct open_call *call);

	/* True if the signal was the extension's own: it is neither reported nor delivered. */
	bool (*signalled)(struct extension *extension, struct task *task, const siginfo_t *info);

	/* True while a task that is not reported must stay traced all the same. */
	bool (*needs)(struct extension *extension, const struct task *task);
	/* The task is about to be let go. */
	void (*detaching)(struct extension *extension, struct task *task);
	/* Its last stop, with its memory and files still there. SIGKILL may skip it. */
	void (*exiting)(struct extension *extension, struct task *task);
	/* Release the slot. The task or space is gone; events may still be sent. */
	void (*task_freed)(struct extension *extension, struct task *task);
	void (*space_freed)(struct extension *extension, struct space *space);

	/* Every 25 ms while there are stops or while it returns true; else twice a second. */
	bool (*tick)(struct extension *extension);
	/* The trace ends: send what is left. Tasks may be running. */
	void (*finish)(struct extension *extension);
	/* Not optional. It also runs in the front process, where no other hook does. */
	void (*free)(struct extension *extension);
};

/*
 * Each sets tracer->extensions[its id] if the options call for it, and adds its
 * traps. They run before anything is started, and return -1 after printing why.
 */
int stacks_init(struct tracer *tracer);
int probes_init(struct tracer *tracer);
int inject_init(struct tracer *tracer);
int async_init(struct tracer *tracer);
int recorder_init(struct tracer *tracer);
int account_init(struct tracer *tracer);
int failure_init(struct tracer *tracer);
int hangs_init(struct tracer *tracer);

#define EACH_EXTENSION(tracer, hook, ...)                                                          \
	for (size_t id_ = 0; id_ < EXTENSION_COUNT; id_++)                                         \
		if ((tracer)->extensions[id_] && (tracer)->extensions[id_]->hook)                  \
	(tracer)->extensions[id_]->hook((tracer)->extensions[id_], ##__VA_ARGS__)
