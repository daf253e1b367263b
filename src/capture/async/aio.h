/*
 * Linux AIO. A context's id is the address of its completion ring. Reading that,
 * in place of what io_getevents returns, also covers programs that reap by themselves.
 */
#pragma once

#include "capture/async/async.h"

/* Makes known the contexts that a process has at the attach. */
void aio_discover(struct task *task);
/* Looks in those for completions of earlier requests, which the program may reap with no call. */
void aio_find_unseen(struct async_space *space, struct task *task);
void aio_entered(struct task *task, const struct call_event *call, bool runs);
void aio_returning(struct task *task, const struct call_event *call, int64_t result);
/* Pairs new completions, but for the context that `call` is about. True if more are awaited. */
bool aio_collect(struct async_space *space, struct task *task, const struct open_call *call);
void aio_close_all(struct async_space *space);
