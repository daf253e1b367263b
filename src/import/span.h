/* Pieces of a log's text, and strace's ways to write strings and lists. Trusts nothing. */
#pragma once

#include "base/buffer.h"

/* Borrowed, and not NUL-terminated. */
struct span {
	const char *at, *end;
};

static inline size_t span_size(struct span span)
{
	return (size_t)(span.end - span.at);
}

static inline struct span span_of(const struct buffer *buffer)
{
	const char *data = buffer->data ? buffer->data : "";

	return (struct span){data, data + buffer->size};
}

/* The first byte, or 0. */
static inline char span_peek(struct span span)
{
	return span.at < span.end ? *span.at : (char)0;
}

static inline bool span_starts(struct span span, const char *word)
{
	return span_size(span) >= strlen(word) && memcmp(span.at, word, strlen(word)) == 0;
}

static inline bool span_is(struct span span, const char *word)
{
	return span_size(span) == strlen(word) && span_starts(span, word);
}

/* Drops `word` from the start, if it is there. */
static inline bool span_take(struct span *span, const char *word)
{
	if (!span_starts(*span, word))
		return false;
	span->at += strlen(word);
	return true;
}

/* Drops `word` from the end, if it is there. */
static inline bool span_take_last(struct span *span, const char *word)
{
	size_t size = strlen(word);

	if (span_size(*span) < size || memcmp(span->end - size, word, size) != 0)
		return false;
	span->end -= size;
	return true;
}

static inline const char *span_find(struct span span, const char *word)
{
	return span.at ? memmem(span.at, span_size(span), word, strlen(word)) : NULL;
}

static inline void span_skip_blanks(struct span *span)
{
	while (span->at < span->end && (*span->at == ' ' || *span->at == '\t'))
		span->at++;
}

static inline bool is_decimal_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline bool is_word_byte(char byte)
{
	return is_decimal_digit(byte) || byte == '_' || ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

/* Letters, digits and underscores. */
struct span span_take_word(struct span *span);
bool span_take_digits(struct span *span, unsigned base, uint64_t *value);
/* A number as C writes it, with its sign. */
bool span_take_number(struct span *span, uint64_t *value);
/* What -y or -Y adds in angle brackets, without them. `at` is NULL if there is none. */
struct span span_take_note(struct span *span);
/* The next item of a list with commas, which ends at a bracket that it did not open. */
bool span_take_item(struct span *list, struct span *item);
/* The items in a list or struct, or an empty list. */
struct span span_inside(struct span span);
/* The value of `name=` among a struct's items. `at` is NULL if there is none. */
struct span span_member(struct span structure, const char *name);

void span_unescape(struct span span, struct buffer *out);
/* Appends a quoted string's bytes. False if it is none. `cut` says whether "..." follows. */
bool span_put_string(struct span span, struct buffer *out, bool *cut);
