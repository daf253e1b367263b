/* Takes the calls of a log's lines through the model's pipeline. */
#pragma once

#include "import/tasks.h"

/* The line of a call that ends on a later one. */
void log_call_begin(struct log_run *run, struct log_task *task, const struct log_line *line);
/*
 * A line with a call's result, whole or resumed. Returns the call for the caller to emit, or NULL
 * if its beginning is not in the log. `interrupted` says that other output broke into the line.
 */
struct open_call *log_call_end(struct log_run *run, struct log_task *task,
			       const struct log_line *line, bool interrupted);
/* Emits the task's unfinished call, if it has one, as one that was not seen to return. */
void log_call_abandon(struct log_run *run, struct log_task *task);
/* Ends a task and its call. `exit` is NULL if the log has no line for the end. */
void log_task_end(struct log_run *run, struct log_task *task, const struct exit_event *exit,
		  int64_t time);
/* The clone flags in the text of a fork's arguments. */
uint64_t log_fork_flags(struct span arguments);
