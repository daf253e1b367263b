/* Tasks coming and going: clone, exec and exit. */
#pragma once

#include "capture/core/task.h"

/* These three resume the task. */
void on_spawn_stop(struct task *parent);
void on_exec_stop(struct task *leader);
void on_exiting_stop(struct task *task);

/* `status` is waitpid's. Frees the task. */
void on_task_gone(struct task *task, int status);

/* For the exec stop of a process whose leader had exited before -p: the thread that has its id. */
struct task *lifecycle_find_exec_thread(struct tracer *tracer, struct stop stop);

/* A stop of a child whose parent has not yet reported it. */
void lifecycle_defer(struct tracer *tracer, struct stop stop);
/* Hands back such a stop once its task exists, adopting children whose parent never will report. */
bool lifecycle_take_deferred(struct tracer *tracer, struct stop *stop);

/* Frees a task that lives on untraced. */
void lifecycle_forget(struct task *task);
void lifecycle_forget_all(struct tracer *tracer);
