/* Keeps the end of what a process has written to its standard error. */
#pragma once

#include "capture/core/task.h"

/*
 * Adds the bytes of a write that has returned. A call that did not stop has only the bytes that
 * -s allows, since its buffer may have been reused by now: "...\n" stands for the rest.
 */
void last_words_add(struct buffer *words, struct task *task, const struct call_event *write);
/* The last LAST_WORDS_SIZE bytes, with a blank for each NUL. */
const char *last_words_of(struct buffer *words);
