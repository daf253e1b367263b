/* Reads V8's strings, which are Latin-1 or UTF-16, and may be made of other strings. */
#pragma once

#include <uchar.h>

#include "unwind/interpreters/v8_heap.h"

/* The UTF-16 units, to be freed; NULL if it is no string, or has more than `most` of them. */
char16_t *v8_string_units(const struct v8_heap *heap, uint64_t string, size_t most, size_t *count);

/* A name or a path, in UTF-8. NULL if it is empty or cannot be read. */
struct text *v8_string_text(const struct v8_heap *heap, uint64_t string);
