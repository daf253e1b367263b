/*
 * A second source of calls, beside the stops: the recorder. It sends its calls through
 * the same pipeline. The stops ask it first at each of these points, so that the model
 * sees all calls in one order, and the rest of the tracer only the program's own code.
 */
#pragma once

#include "capture/core/extension.h"
#include "event/event.h"
#include "model/raw_call.h"

struct engine {
	/* Calls from the instruction before this address never stop. */
	uint64_t free_ip;

	/* At every stop or exit: sends all that happened before it. True if the signal is its own.
	 */
	bool (*catch_up)(struct engine *engine, struct task *task, int wait_status);
	/* At the entry of `raw`, whose `ip` it may correct. True if the call will not run now. */
	bool (*take_entry)(struct engine *engine, struct task *task, struct raw_call *raw);
	/* A selected call has stopped: says why. It may give the call its stack. */
	enum stop_reason (*explain_stop)(struct engine *engine, struct task *task,
					 struct open_call *call);
	/* At the exit stop of a call that the model follows, before the model sees the result. */
	void (*call_returning)(struct engine *engine, struct task *task, struct open_call *call);
	/* The stop is dealt with, and the task is about to run on. */
	void (*resuming)(struct engine *engine, struct task *task, int signal);
	/* Whether the engine has replaced the instruction at `address`. */
	bool (*is_patched)(struct engine *engine, const struct task *task, uint64_t address);
	/* Sends all that has happened up to now. True if there was any. */
	bool (*flush)(struct engine *engine);
	/* The same, and records no more. */
	void (*finish)(struct engine *engine);

	/* These two are NULL unless it detaches from tasks, and goes on following them. */
	/* In place of a resume: true if it has detached from the task. */
	bool (*detaches)(struct engine *engine, struct task *task, int signal);
	/* Does for the detached tasks what their stops would. True if any had asked. */
	bool (*serve)(struct engine *engine);
};

/* False without an engine. */
#define ENGINE_SAYS(tracer, hook, ...)                                                             \
	((tracer)->engine && (tracer)->engine->hook((tracer)->engine, ##__VA_ARGS__))
#define TELL_ENGINE(tracer, hook, ...)                                                             \
	((tracer)->engine ? (void)(tracer)->engine->hook((tracer)->engine, ##__VA_ARGS__) : (void)0)
