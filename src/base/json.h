/*
 * Members of a JSON object that is being written to a buffer. Each puts a comma
 * before itself unless it is the first. Keys are the program's own words, and are not escaped.
 */
#pragma once

#include "base/buffer.h"

/* The caller appends the value. */
void json_key(struct buffer *out, const char *key);
/* Begins an object, which the caller ends with '}'. */
void json_open(struct buffer *out, const char *key);

void json_int(struct buffer *out, const char *key, int64_t value);
void json_uint(struct buffer *out, const char *key, uint64_t value);
/* Nothing for NULL. */
void json_string(struct buffer *out, const char *key, const char *value);
/* `words` ends with NULL. */
void json_words(struct buffer *out, const char *key, const char *const *words);
