/* Keeps the end of what a process has written to its standard error. */
#pragma once

#include "model/fetcher.h"

/*
 * Adds the bytes of a write that has returned. Where `memory` lacks them, it adds those that -s
 * allows, and "...\n" for the rest.
 */
void last_words_add(struct buffer *words, struct memory *memory, const struct call_event *write);
/* The last LAST_WORDS_SIZE bytes, with a blank for each NUL. */
const char *last_words_of(struct buffer *words);
