/*
 * An immutable, counted string of any bytes. Whoever keeps one takes a
 * reference. Equal strings need not be the same object: compare with
 * text_equal(). Every function here accepts NULL, which means "unknown".
 */
#pragma once

#include <string.h>

#include "base/references.h"

struct text {
	uint32_t references;
	uint32_t hash; /* hash_bytes() of the contents */
	uint32_t size;
	char data[]; /* followed by a NUL */
};

struct text *text_new(const void *data, size_t size) NEVER_NULL;

static inline struct text *text_from(const char *string)
{
	return string ? text_new(string, strlen(string)) : NULL;
}

/* The contents of a text that may be NULL. */
static inline const char *text_string(const struct text *text)
{
	return text ? text->data : NULL;
}

static inline struct text *text_ref(struct text *text)
{
	if (text)
		reference_take(&text->references);
	return text;
}

/* For text_unref(). Out of line, or the compiler warns of every use that follows an unref. */
void text_free_unused(struct text *text);

static inline void text_unref(struct text *text)
{
	if (text && reference_drop(&text->references))
		text_free_unused(text);
}

/* Stores `text`, whose reference it takes over, and releases what was there. */
static inline void text_replace(struct text **place, struct text *text)
{
	text_unref(*place);
	*place = text;
}

static inline void text_release(struct text **place)
{
	text_replace(place, NULL);
}

#define AUTO_TEXT CLEANUP(text_release)

static inline bool text_equal(const struct text *a, const struct text *b)
{
	return a == b || (a && b && a->hash == b->hash && a->size == b->size &&
			  memcmp(a->data, b->data, a->size) == 0);
}
